#include "sim/input/workload.h"

#include <filesystem>
#include <map>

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

std::vector<PlacedBlob> Workload::blobs() const {
    std::vector<PlacedBlob> all;
    const auto place = [&](const CompiledModel& own, const NpuParameters& on, std::string_view device) {
        for (std::size_t part = 0; part < own.parts.size(); ++part) {
            Blob* const blob = own.parts[part].blob.get();
            const auto is_same = [&](const PlacedBlob& known) {
                return &known.blob == blob && &known.chip == &on;
            };
            if (blob != nullptr && std::ranges::none_of(all, is_same))
                all.push_back({*blob, on, part, device});
        }
    };
    place(model, chip, "");
    if (!scenario) return all;
    std::map<std::pair<std::string, std::optional<int>>, const CompiledModel*> first_loaded;
    for (const Scenario::Model& pipeline : scenario->models) {
        for (const Scenario::Stage& stage : pipeline.stages) {
            const CompiledModel& own =
                *first_loaded.try_emplace({stage.model.path, stage.blob_index}, &stage.model).first->second;
            for (const int pe : stage.pes)
                place(own, scenario->device_of(pe).chip, scenario->device_of(pe).name);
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
