#include "sim/deploy/deploy.h"

#include "sim/deploy/deployment_output.h"

namespace vpu {

std::string deploy_json(const ScenarioChoice& choice) { return to_json(deploy(read_scenario(choice))); }

std::vector<std::string> scenario_files(const ScenarioChoice& choice) {
    return files_of(read_scenario(choice));
}

std::vector<std::string> files_of(const Scenario& scenario) {
    std::vector<std::string> files{scenario.path};
    for (const Scenario::Device& device : scenario.devices) {
        if (std::ranges::count(built_in_configs(), device.config) == 0) files.push_back(device.config);
    }
    for (const Scenario::Model& model : scenario.models) {
        files.push_back(model.arrivals.path);
        for (const Scenario::Stage& stage : model.stages) files.push_back(stage.blob_path);
    }
    std::erase(files, "");
    return files;
}

}  // namespace vpu
