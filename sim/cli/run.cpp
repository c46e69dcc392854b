#include <fmt/core.h>

#include <iostream>

#include "sim/check/check.h"
#include "sim/cli/number_option.h"
#include "sim/cli/report_files.h"
#include "sim/cli/target_option.h"
#include "sim/cli/tensor_options.h"
#include "sim/io/output.h"
#include "sim/report/table.h"
#include "sim/serve/uploaded_model.h"
#include "sim/session/session.h"
#include "sim/study/explain.h"

namespace vpu {
namespace {

void add_run_options(CLI::App& command, RunOptions& options) {
    command.add_option("--requests", options.requests, "Inferences in flight")
        ->transform(integer_between(1, 256));
    command.add_option("--iterations", options.iterations, "Inferences in all (default: a steady state)")
        ->transform(integer_between(1, 100'000'000));
    auto* jitter = command.add_option("--jitter", options.jitter_seed, "Vary task times at random");
    jitter->type_name("SEED")->transform(integer_between(0, INT64_MAX));
    command.add_option("--jitter-spread", options.jitter_spread, "By a factor of up to 1 + this")
        ->transform(number_between(0, 1000))
        ->capture_default_str()
        ->needs(jitter);
}

void note_short_run(const RunOptions& options, Analysis& analysis) {
    if (options.iterations == 0 || options.iterations > options.requests) return;
    analysis.notices.push_back(
        fmt::format("With --iterations {} and --requests {}, no request runs twice, so the figures are those "
                    "of a cold start "
                    "and not of a steady state.",
                    options.iterations, options.requests));
}

class Run {
public:
    explicit Run(CLI::App& command) : files_(command), tensors_(command) {
        add_blob_options(command, blob_);
        add_config_options(command, config_);
        add_run_options(command, options_);
        command.add_flag("--all", table_.all, "Show every layer, not only the largest");
        command.add_flag("--explain", explain_, "Simulate again without each cost, for its true saving");
        // A server's jobs have this: reports show the client's name for the file, which must stand alone.
        command.add_option("--uploaded-as", uploaded_as_)->group("");
    }

    ExitStatus operator()() const {
        const std::vector<std::string> inputs = tensors_.with_files({blob_.path, config_.name_or_file});
        if (!uploaded_as_.empty()) require_self_contained(blob_.path);
        Blob blob = load_blob(blob_.path, blob_.index);
        const NpuParameters parameters = load_parameters(blob.platform, config_);
        files_.check(inputs, tensors_.outputs(blob));
        const Explanation explanation = explain_ ? explain(blob, parameters, options_) : Explanation();
        auto [result, analysis, outputs] = tensors_.run(blob, parameters, options_);
        explanation.add_to(analysis);
        note_short_run(options_, analysis);

        if (!uploaded_as_.empty()) blob.path = uploaded_as_;
        const Report report{blob, result, analysis};
        files_.write(report);
        if (result.stall.empty()) {
            if (!files_.takes_stdout()) write_output("-", to_table(report, table_));
            return report_mismatches(analysis);
        }
        std::cerr << "vpu-sim: " << blob.path << ": the schedule stalls\n";
        for (const std::string& line : result.stall) std::cerr << "  " << line << '\n';
        for (const std::string& line : explain_stall(blob, parameters)) std::cerr << line << '\n';
        return ExitStatus::finding;
    }

private:
    BlobChoice blob_;
    ConfigChoice config_;
    RunOptions options_;
    TableOptions table_;
    bool explain_ = false;
    std::string uploaded_as_;
    ReportFiles files_;
    TensorOptions tensors_;
};

}  // namespace

Action run_command(CLI::App& command) { return with_target(command, make_action<Run>(command)); }

}  // namespace vpu
