#include "sim/cli/command.h"
#include "sim/cli/outputs.h"
#include "sim/io/output.h"
#include "sim/report/contents.h"

namespace vpu {
namespace {

class Inspect {
public:
    explicit Inspect(CLI::App& command) : json_(outputs_.add(command, "--json", "everything as JSON")) {
        add_workload_options(command, choice_);
        add_generation_options(command, choice_.generation);
        command.add_flag("--all", all_, "Show every section and task");
    }

    ExitStatus operator()() const {
        const Workload workload = open_workload(choice_);
        outputs_.check(files_read(workload, choice_));
        if (!json_.empty()) write_output(json_, inspection_json(workload));
        if (!outputs_.takes_stdout()) write_output("-", inspection_text(workload, all_));
        return ExitStatus::fine;
    }

private:
    WorkloadChoice choice_;
    bool all_ = false;
    Outputs outputs_;
    const std::string& json_;
};

}  // namespace

Action inspect_command(CLI::App& command) { return make_action<Inspect>(command); }

}  // namespace vpu
