
#include "sim/cli/command.h"
#include "sim/cli/outputs.h"
#include "sim/io/output.h"
#include "sim/report/studies.h"

namespace vpu {
namespace {

class Kpi {
public:
    explicit Kpi(CLI::App& command)
        : junit_(outputs_.add(command, "--junit", "the result as JUnit XML")),
          markdown_(outputs_.add(command, "--markdown", "a summary in Markdown")),
          json_(outputs_.add(command, "--json", "the result as JSON")) {
        command
            .add_option("SUITE", suite_path_, "A YAML file of blobs, packages or scenarios, and their limits")
            ->required();
        command.add_option("--set", overrides_, "Change one parameter in every entry")
            ->type_name("KEY=VALUE")
            ->allow_extra_args(false);
        command.add_flag("--update", update_, "Accept the measurements as the new baseline");
    }

    ExitStatus operator()() const {
        const Suite suite = read_suite(suite_path_);
        std::vector<std::string> inputs{suite.path, suite.baseline_path};
        for (const SuiteEntry& entry : suite.entries)
            std::ranges::copy(inputs_of(entry.run.workload), std::back_inserter(inputs));
        outputs_.check(inputs);

        const GateResult result = run_gate(suite, overrides_, update_);
        if (!junit_.empty()) write_output(junit_, gate_junit(result));
        if (!markdown_.empty()) write_output(markdown_, gate_markdown(result));
        if (!json_.empty()) write_output(json_, gate_json(result));
        if (!outputs_.takes_stdout()) write_output("-", gate_text(result));

        if (result.verdict != Verdict::error)
            return fails(result.verdict) ? ExitStatus::finding : ExitStatus::fine;
        report_errors(result);
        return ExitStatus::bad_input;
    }

private:
    static void report_errors(const GateResult& result) {
        for (const EntryResult& entry : result.entries) {
            if (entry.verdict != Verdict::error) continue;
            const std::string& cause =
                entry.problems.empty()
                    ? std::ranges::find(entry.checks, Verdict::error, &CheckResult::verdict)->message
                    : entry.problems.front();
            tell(entry.name + ": " + cause);
        }
    }

    std::string suite_path_;
    std::vector<std::string> overrides_;
    bool update_ = false;
    Outputs outputs_;
    const std::string& junit_;
    const std::string& markdown_;
    const std::string& json_;
};

}  // namespace

Action kpi_command(CLI::App& command) { return make_action<Kpi>(command); }

}  // namespace vpu
