#include "sim/cli/report_files.h"
#include "sim/cli/setting_options.h"
#include "sim/input/language/language_model.h"
#include "sim/session/session.h"
#include "sim/study/gate/source.h"

namespace vpu {
namespace {

class Llm {
public:
    explicit Llm(CLI::App& command) : files_(command, outputs_) {
        command
            .add_option("MODEL", choice_.path,
                        "A folder that optimum-cli has exported, one with a config.json, or a file of NPUW")
            ->required();
        add_platform_option(command, choice_);
        add_config_options(command, choice_.config);
        add_setting_option(command, pace_option, choice_.config);
        command.get_option("--pace")->description(
            "The clocks are up (the default), or it is a first generation (cold)");
        add_generation_options(command, choice_.generation);
        command.add_option("--property", choice_.compile.properties, "Another property of GenAI's pipeline")
            ->type_name("KEY=VALUE")
            ->allow_extra_args(false);
        command.add_option("--openvino", choice_.compile.release, "The release of OpenVINO GenAI to use")
            ->type_name("RELEASE");
    }

    ExitStatus operator()() {
        files_.check(inputs_of(choice_));  // before minutes of compiling
        if (!choice_.names_folder() && !holds_npuw_model(choice_.path))
            refuse("{}: it is no file of NPUW; give the folder that holds the model", choice_.path);
        const Request request{open_workload(choice_)};
        return files_.write({request, simulate(request)});
    }

private:
    WorkloadChoice choice_;
    Outputs outputs_;
    ReportFiles files_;
};

}  // namespace

Action llm_command(CLI::App& command) { return make_action<Llm>(command); }

}  // namespace vpu
