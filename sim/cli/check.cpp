#include "sim/analysis/hazards/check.h"

#include "sim/cli/command.h"
#include "sim/cli/outputs.h"
#include "sim/input/residents.h"
#include "sim/io/output.h"
#include "sim/report/contents.h"

namespace vpu {
namespace {

class CheckCommand {
public:
    explicit CheckCommand(CLI::App& command)
        : json_(outputs_.add(command, "--json", "the findings as JSON")) {
        add_workload_options(command, choice_);
        add_generation_options(command, choice_.generation);
    }

    ExitStatus operator()() const {
        const Workload workload = open_workload(choice_);
        outputs_.check(files_read(workload, choice_));
        if (workload.scenario) check_residents(*workload.scenario);
        std::vector<SafetyReport> results;
        bool is_safe = true;
        for (const PlacedBlob& placed : workload.blobs())
            is_safe &= results.emplace_back(check_schedule(placed.blob, placed.chip)).hazards.total() == 0;
        if (!json_.empty()) write_output(json_, safety_json(workload, results));
        if (!outputs_.takes_stdout()) write_output("-", safety_text(workload, results));
        return is_safe ? ExitStatus::fine : ExitStatus::finding;
    }

private:
    WorkloadChoice choice_;
    Outputs outputs_;
    const std::string& json_;
};

}  // namespace

Action check_command(CLI::App& command) { return make_action<CheckCommand>(command); }

}  // namespace vpu
