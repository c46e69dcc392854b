

#include "models/support/error.h"
#include "sim/cli/command.h"
#include "sim/cli/outputs.h"
#include "sim/input/operators/loading.h"
#include "sim/input/operators/plugin.h"
#include "sim/io/output.h"
#include "sim/report/contents.h"

namespace vpu {
namespace {

class OperatorsCommand {
public:
    explicit OperatorsCommand(CLI::App& command)
        : json_(outputs_.add(command, "--json", "the list as JSON")) {
        command.add_option("FILE", files_, "A .py file or a plug-in");
        command.add_flag("--header", header_, "Print vpu_sim_operator.h, which is all that a plug-in needs")
            ->excludes("FILE", "--json");
        command.add_option("--infer", question_)->group("");
    }

    ExitStatus operator()() const {
        if (header_) {
            write_output("-", custom::plugin_interface());
            return ExitStatus::fine;
        }
        if (files_.empty()) refuse("FILE is required (see --help)");
        outputs_.check(files_);
        for (const std::string& file : files_) custom::load_operators(file);
        if (!json_.empty())
            write_output(json_, question_.empty() ? operators_json() : custom::inferred_outputs(question_));
        if (!outputs_.takes_stdout()) write_output("-", operators_table());
        return ExitStatus::fine;
    }

private:
    std::vector<std::string> files_;
    std::string question_;
    bool header_ = false;
    Outputs outputs_;
    const std::string& json_;
};

}  // namespace

Action operators_command(CLI::App& command) { return make_action<OperatorsCommand>(command); }

}  // namespace vpu
