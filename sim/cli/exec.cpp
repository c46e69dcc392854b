#include "sim/cli/command.h"
#include "sim/device/worker/launch.h"
#include "sim/io/output.h"

namespace vpu {
namespace {

class Exec {
public:
    explicit Exec(CLI::App& command) : command_(command) {
        add_platform_option(command, choice_);
        add_config_options(command, choice_.config);
        command.add_flag("--timing-only", options_.is_timing_only,
                         "Compute no values, and end each request after its simulated time");
        command
            .add_option("--reports", options_.report_folder,
                        "Write a JSON report for each model into this folder")
            ->type_name("DIR");
        command.add_option("--log-calls", options_.call_folder)->group("");  // for `llm`
        // From the first word that is no option, all belongs to the command. After `--`, the parser hands
        // that to the parent.
        command.prefix_command();
        command.preparse_callback([&command](std::size_t) { command.get_parent()->prefix_command(); });
        command.footer("The command follows the options: vpu-sim exec --reports out -- python app.py");
    }

    ExitStatus operator()() {
        std::vector<std::string> words = command_.remaining();
        std::ranges::copy(command_.get_parent()->remaining(), std::back_inserter(words));
        if (words.empty()) refuse("exec needs a command to run, after --");
        if (words.front().starts_with('-')) refuse("exec has no option {} (see --help)", words.front());
        options_.chip = choice_.chip_for_source();
        if (command_.count("--reports") > 0) {
            check_folder(options_.report_folder);
            make_folder(options_.report_folder);
        }

        const auto [status, remarks, has_failed] = device::run_with_device(words, options_);
        for (const std::string& remark : remarks) tell(remark);
        return status == 0 && has_failed ? ExitStatus::bad_input : static_cast<ExitStatus>(status);
    }

private:
    const CLI::App& command_;
    WorkloadChoice choice_;
    device::DeviceOptions options_;
};

}  // namespace

Action exec_command(CLI::App& command) { return make_action<Exec>(command); }

}  // namespace vpu
