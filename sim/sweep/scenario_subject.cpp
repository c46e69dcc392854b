#include <fmt/format.h>

#include "models/support/error.h"
#include "sim/deploy/deployment_output.h"
#include "sim/input/parameters.h"
#include "sim/sweep/fingerprint.h"
#include "sim/sweep/subject.h"

namespace vpu {
namespace {

HardwareCosts costs_of(const Scenario& scenario) {
    HardwareCosts costs;
    bool has_host_ddr = false;
    for (const Scenario::Device& device : scenario.devices) {
        costs.add_tiles(device.chip);
        if (device.has_own_ddr || !std::exchange(has_host_ddr, true)) costs.add_ddr(device.chip);
    }
    return costs;
}

class ScenarioSubject : public Subject {
public:
    explicit ScenarioSubject(ScenarioChoice choice)
        : choice_(std::move(choice)), scenario_(read_scenario(choice_)) {
        // Loading them also refuses a bad blob before the work.
        for (const Scenario::Model& model : scenario_.models) {
            for (const Scenario::Stage& stage : model.stages) {
                if (!stage.blob_path.empty()) blobs_.push_back(load_blob(stage.blob_path, stage.blob_index));
            }
        }
    }

    [[nodiscard]] std::vector<std::string> files() const override { return files_of(scenario_); }

    [[nodiscard]] std::string fingerprint() const override {
        std::string parts = fingerprint_of_file(choice_.path);
        for (const std::string& assignment : choice_.config.overrides) parts += assignment + '\n';
        for (const Scenario::Device& device : scenario_.devices) {
            NpuParameters chip = device.chip;
            parts += config_to_yaml(table_of(chip));
        }
        for (const Scenario::Model& model : scenario_.models) {
            if (!model.arrivals.path.empty()) parts += fingerprint_of_file(model.arrivals.path);
        }
        for (const Blob& blob : blobs_) parts += fingerprint_of(blob);
        return parts;
    }

    Outcome measure(std::span<const Setting> settings) override {
        // Read again, since how a scenario shares out its tiles depends on the chip.
        for (const Setting& setting : settings) choice_.config.overrides.push_back(setting.assignment());
        const Deployment deployment = deploy(read_scenario(choice_));
        if (!deployment.stall.empty())
            return {.error = fmt::format("the schedule stalls: {}", fmt::join(deployment.stall, "; "))};

        Outcome outcome{.figures = deploy_metrics(to_json(deployment)), .notices = deployment.notices};
        for (auto& [metric, value] : outcome.figures) {
            if (metric == "ddr_bytes") metric = "ddr_traffic_bytes";
        }
        costs_of(deployment.scenario).add_to(outcome);
        return outcome;
    }

private:
    ScenarioChoice choice_;
    Scenario scenario_;
    std::vector<Blob> blobs_;
};

}  // namespace

std::unique_ptr<Subject> open_scenario_subject(const std::string& path, const SubjectOptions& options) {
    if (options.requests || options.blob_index)
        refuse("{}: --requests and --blob are for blobs, and a scenario states its own", path);
    return std::make_unique<ScenarioSubject>(ScenarioChoice{path, options.config});
}

}  // namespace vpu
