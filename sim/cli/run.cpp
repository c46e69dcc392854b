#include <fmt/core.h>

#include "models/support/limits.h"
#include "sim/cli/number_option.h"
#include "sim/cli/report_files.h"
#include "sim/cli/setting_options.h"
#include "sim/cli/target_option.h"
#include "sim/cli/tensor_options.h"
#include "sim/compiler/driver/options.h"
#include "sim/io/naming.h"
#include "sim/io/text.h"
#include "sim/serve/uploaded_model.h"
#include "sim/session/values/matching.h"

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

class Run {
public:
    explicit Run(CLI::App& command)
        : command_(command), files_(command, outputs_), tensors_(command, request_.options) {
        add_workload_options(command, choice_);
        add_setting_options(command, choice_.config);
        add_run_options(command, request_.options);
        add_shape_option(command, shapes_);
        command.add_flag("--explain", request_.explains,
                         "Simulate again without each cost, for its true saving");
        // A server's jobs have this: reports show the client's name for the file, which must stand alone.
        command.add_option("--uploaded-as", uploaded_as_)->group("");
    }

    ExitStatus operator()() {
        if (!uploaded_as_.empty()) require_self_contained(choice_.path);
        request_.workload = open_workload(choice_);
        CompiledModel& model = request_.workload.model;
        fit_options_to(request_.workload);
        const std::vector<std::string> inputs = tensors_.with_files(files_read(request_.workload, choice_));
        tensors_.add_outputs(model, outputs_);
        files_.check(inputs);
        request_.tensors = tensors_.request(inputs);

        const Result result = simulate(request_);
        if (!uploaded_as_.empty()) model.path = uploaded_as_;
        tensors_.write(result);
        return files_.write({request_, result});
    }

private:
    void fit_options_to(const Workload& workload) const {
        if (workload.scenario) {
            for (const char* option : {"--requests", "--iterations", "--explain", "--shape", "--input",
                                       "--expect", "--weights", "--output-dir", "--dump-layers"}) {
                if (command_.count(option) > 0) refuse_for_scenario(option);
            }
        } else if (workload.model.is_package) {
            for (const char* option : {"--shape", "--weights"}) {
                if (command_.count(option) > 0)
                    refuse(
                        "{} does not apply to a package, which holds its weights and was compiled for fixed "
                        "shapes",
                        option);
            }
        } else {
            Blob& blob = *workload.model.blobs().front();
            const auto shapes = compiler::parse_shapes(shapes_);
            naming(blob.path, [&] { set_shapes(blob, shapes); });
        }
    }

    const CLI::App& command_;
    WorkloadChoice choice_;
    Request request_;
    std::vector<std::string> shapes_;
    std::string uploaded_as_;
    Outputs outputs_;
    ReportFiles files_;
    TensorOptions tensors_;
};

}  // namespace

Action run_command(CLI::App& command) { return with_target(command, make_action<Run>(command)); }

}  // namespace vpu
