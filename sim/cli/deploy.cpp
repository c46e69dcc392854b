#include <filesystem>

#include "models/support/limits.h"
#include "sim/cli/number_option.h"
#include "sim/cli/report_files.h"
#include "sim/session/session.h"

namespace vpu {
namespace {

class Deploy {
public:
    explicit Deploy(CLI::App& command) : files_(command, outputs_) {
        command
            .add_option("SCENARIO", choice_.path,
                        "A YAML file of devices, models and their arrivals; or a blob, a model or a package")
            ->required();
        add_blob_index_option(command, choice_.blob_index);
        add_config_options(command, choice_.config);
        add_model_options(command, choice_);
        command
            .add_option("--requests", requests_,
                        "Of a blob or a package: requests always in flight (default: 4)")
            ->transform(integer_between(1, limits::requests));
    }

    ExitStatus operator()() {
        std::error_code ignored;
        choice_.is_scenario =
            holds_scenario(choice_.path) || !std::filesystem::is_regular_file(choice_.path, ignored);
        Request request{open_workload(choice_), {.requests = requests_.value_or(default_requests_per_pe)}};
        if (request.workload.scenario && requests_) refuse_for_scenario("--requests");
        files_.check(files_read(request.workload, choice_));
        if (!request.workload.scenario) request.workload.scenario = scenario_of_model(request);
        return files_.write({request, simulate(request)});
    }

private:
    WorkloadChoice choice_;
    std::optional<int> requests_;
    Outputs outputs_;
    ReportFiles files_;
};

}  // namespace

Action deploy_command(CLI::App& command) { return make_action<Deploy>(command); }

}  // namespace vpu
