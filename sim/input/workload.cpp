#include "sim/input/workload.h"
#include <filesystem>
#include <set>
#include "models/support/error.h"
#include "sim/input/parameters.h"
#include "sim/input/residents.h"
#include "sim/io/text.h"
#include "sim/io/text_file.h"

namespace vpu {

bool WorkloadChoice::names_scenario() const {
    const std::string extension = fold_name(std::filesystem::path(path).extension().string());
    return is_scenario || extension == ".yaml" || extension == ".yml";
}

std::vector<std::pair<const CompiledModel*, const NpuParameters*>> Workload::models() const {
    if (!scenario) return {{&model, &chip}};
    std::vector<std::pair<const CompiledModel*, const NpuParameters*>> all;
    std::set<std::pair<std::string, std::optional<int>>> seen;
    for (const Scenario::Model& pipeline : scenario->models) {
        for (const Scenario::Stage& stage : pipeline.stages) {
            if (stage.kind == Scenario::Stage::Kind::blob &&
                seen.emplace(stage.model.path, stage.blob_index).second)
                all.emplace_back(&stage.model, &scenario->device_of(stage.pes.front()).chip);
        }
    }
    return all;
}

std::vector<PlacedBlob> Workload::blobs() const {
    std::vector<PlacedBlob> all;
    for (const auto& [own, its_chip] : models()) {
        for (std::size_t part = 0; part < own->parts.size(); ++part) {
            if (own->parts[part].on_npu()) all.push_back({*own->parts[part].blob, *its_chip, part});
        }
    }
    return all;
}

std::vector<Scenario::Device> Workload::devices() const {
    return scenario ? scenario->devices : std::vector<Scenario::Device>{{.chip = chip}};
}

std::vector<std::string> Workload::files() const {
    return scenario ? files_of(*scenario) : std::vector{model.path};
}

Workload open_workload(const WorkloadChoice& choice) {
    Workload workload;
    if (choice.names_scenario()) {
        if (choice.blob_index) refuse_for_scenario("--blob");
        load_residents(workload.scenario.emplace(read_scenario(choice.path, choice.config)));
        return workload;
    }
    const CompiledModel& model = workload.model = load_model(choice.path, choice.blob_index);
    ConfigChoice config = choice.config;
    if (config.name_or_file.empty()) {
        config.name_or_file = model.chip.name_or_file;
        config.overrides.insert(config.overrides.begin(), model.chip.overrides.begin(),
                                model.chip.overrides.end());
    }
    workload.chip = model.is_package ? load_parameters(config)
                                     : load_parameters(model.parts.front().blob->platform, config);
    return workload;
}

void refuse_for_scenario(std::string_view option) {
    refuse(
        "{} is for one blob or package: a scenario states its own models and requests, and only times them",
        option);
}

}  // namespace vpu
