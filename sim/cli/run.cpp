#include <iostream>

#include "sim/cli/outputs.h"
#include "sim/io/output.h"
#include "sim/report/csv.h"
#include "sim/report/json.h"
#include "sim/report/table.h"
#include "sim/session/session.h"

namespace vpu {
namespace {

class Run {
public:
    explicit Run(CLI::App& command)
        : json_(outputs_.add(command, "--json", "the report as JSON")),
          csv_(outputs_.add(command, "--csv", "the layers as CSV")) {
        add_blob_options(command, blob_);
        add_config_options(command, config_);
        command.add_flag("--all", table_.all, "Show every layer, not only the largest");
        command.add_option("--requests", options_.requests, "Inferences in flight")
            ->check(CLI::Range(1, 256));
        command
            .add_option("--iterations", options_.iterations,
                        "Inferences in all (default: enough for a steady state)")
            ->check(CLI::Range(1, 100'000'000));
        CLI::Option* jitter =
            command.add_option("--jitter", options_.jitter_seed, "Vary task times at random")
                ->type_name("SEED");
        command
            .add_option("--jitter-spread", options_.jitter_spread,
                        "Tasks take up to 1 + this times more or less time")
            ->check(CLI::Range(0.0, 1000.0))
            ->capture_default_str()
            ->needs(jitter);
    }

    ExitStatus operator()() const {
        outputs_.check({blob_.path, config_.name_or_file});
        Blob blob = load_blob(blob_.path, blob_.index);
        const RunResult result = simulate(blob, load_parameters(blob.platform, config_), options_);
        const Analysis analysis = analyse(blob, result);
        const Report report{blob, result, analysis};

        if (!json_.empty()) write_output(json_, to_json(report));
        if (!csv_.empty()) write_output(csv_, to_csv(report));
        if (result.stall.empty()) {
            if (!outputs_.takes_stdout()) write_output("-", to_table(report, table_));
            return ExitStatus::fine;
        }
        std::cerr << "vpu-sim: " << blob.path << ": the schedule stalls\n";
        for (const std::string& line : result.stall) std::cerr << "  " << line << '\n';
        return ExitStatus::finding;
    }

private:
    BlobChoice blob_;
    ConfigChoice config_;
    RunOptions options_;
    TableOptions table_;
    Outputs outputs_;
    const std::string& json_;
    const std::string& csv_;
};

}  // namespace

Action run_command(CLI::App& command) { return make_action<Run>(command); }

}  // namespace vpu
