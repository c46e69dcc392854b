#include <fmt/core.h>

#include <iostream>

#include "models/support/error.h"
#include "models/support/limits.h"
#include "sim/analysis/hazards/check.h"
#include "sim/cli/number_option.h"
#include "sim/cli/report_files.h"
#include "sim/cli/setting_options.h"
#include "sim/cli/target_option.h"
#include "sim/cli/tensor_options.h"
#include "sim/compiler/driver/options.h"
#include "sim/io/naming.h"
#include "sim/io/output.h"
#include "sim/io/text.h"
#include "sim/report/table.h"
#include "sim/serve/uploaded_model.h"
#include "sim/session/session.h"
#include "sim/session/values/matching.h"
#include "sim/study/explain.h"

namespace vpu {
namespace {

void add_run_options(CLI::App& command, RunOptions& options) {
    command.add_option("--requests", options.requests, "Inferences in flight")
        ->transform(integer_between(1, limits::requests));
    command.add_option("--iterations", options.iterations, "Inferences in all (default: a steady state)")
        ->transform(integer_between(1, 100'000'000));
    auto* jitter = command.add_option("--jitter", options.jitter_seed, "Vary task times at random");
    jitter->type_name("SEED")->transform(integer_between(0, INT64_MAX));
    command.add_option("--jitter-spread", options.jitter_spread, "By a factor of up to 1 + this")
        ->transform(number_between(0, 1000))
        ->capture_default_str()
        ->needs(jitter);
}

/// Each is short for a `--set`, so it reaches packages and servers as that does.
void add_setting_options(CLI::App& command, ConfigChoice& config) {
    for (const SettingOption& setting : setting_options) {
        const auto set = [&config, &setting](const std::string& value) {
            config.overrides.push_back(setting.assignment(value));
        };
        const std::vector<std::string> choices(setting.choices.begin(), setting.choices.end());
        command.add_option_function<std::string>(setting.name, set, setting.help)
            ->transform(CLI::IsMember(choices, fold_name));
    }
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
    explicit Run(CLI::App& command) : command_(command), files_(command), tensors_(command) {
        add_blob_options(command, blob_);
        add_config_options(command, config_);
        add_setting_options(command, config_);
        add_run_options(command, options_);
        add_shape_option(command, shapes_);
        command.add_flag("--all", table_.all, "Show every layer, not only the largest");
        command.add_flag("--explain", explain_, "Simulate again without each cost, for its true saving");
        // A server's jobs have this: reports show the client's name for the file, which must stand alone.
        command.add_option("--uploaded-as", uploaded_as_)->group("");
    }

    ExitStatus operator()() const {
        const std::vector<std::string> inputs = tensors_.with_files({blob_.path, config_.name_or_file});
        if (!uploaded_as_.empty()) require_self_contained(blob_.path);
        return !blob_.index && is_package(blob_.path) ? run_whole_package(inputs) : run_blob(inputs);
    }

private:
    [[nodiscard]] ExitStatus run_blob(const std::vector<std::string>& inputs) const {
        Blob blob = load_blob(blob_.path, blob_.index);
        const auto shapes = compiler::parse_shapes(shapes_);
        naming(blob.path, [&] { set_shapes(blob, shapes); });
        const NpuParameters parameters = load_parameters(blob.platform, config_for_file(blob_.path, config_));
        files_.check(inputs, tensors_.outputs(blob));
        const Explanation explanation = explain_ ? explain(blob, parameters, options_) : Explanation();
        auto [result, analysis, outputs] = tensors_.run(blob, parameters, options_);
        explanation.add_to(analysis, blob);
        note_short_run(options_, analysis);

        if (!uploaded_as_.empty()) blob.path = uploaded_as_;
        const Report report{blob, result, analysis};
        files_.write(report);
        if (result.stall.empty()) {
            if (!files_.takes_stdout()) write_output("-", to_table(report, table_));
            return report_values(analysis);
        }
        tell(blob.path + ": the schedule stalls", result.stall);
        for (const std::string& line : explain_stall(blob, parameters)) std::cerr << line << '\n';
        return ExitStatus::finding;
    }

    [[nodiscard]] ExitStatus run_whole_package(const std::vector<std::string>& inputs) const {
        for (const char* option : {"--vcd", "--explain", "--dump-layers", "--shape", "--weights"}) {
            if (command_.count(option) > 0) refuse_for_package(option);
        }
        if (options_.requests > 1) refuse_for_package("--requests");
        Package package = read_package(blob_.path);
        files_.check(inputs, tensors_.outputs(package));
        if (!uploaded_as_.empty()) package.path = uploaded_as_;

        const PackageRun run =
            tensors_.run(package, {.config = config_, .options = options_, .traces = files_.wants_trace()});
        const PackageReport report = package_report(run);
        files_.write(run, report);
        if (!run.stall.empty()) {
            tell(package.path + ": the schedule stalls", run.stall);
            return ExitStatus::finding;
        }
        if (!files_.takes_stdout()) write_output("-", package_table(run, report, table_.all));
        return report_values(run, report);
    }

    const CLI::App& command_;
    BlobChoice blob_;
    ConfigChoice config_;
    RunOptions options_;
    std::vector<std::string> shapes_;
    TableOptions table_;
    bool explain_ = false;
    std::string uploaded_as_;
    ReportFiles files_;
    TensorOptions tensors_;
};

}  // namespace

Action run_command(CLI::App& command) { return with_target(command, make_action<Run>(command)); }

}  // namespace vpu
