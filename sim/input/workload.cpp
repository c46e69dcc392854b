#include "sim/input/workload.h"

#include <filesystem>
#include <map>

#include "models/isa/traits.h"
#include "models/support/error.h"
#include "sim/input/language/language_model.h"
#include "sim/input/parameters.h"
#include "sim/input/residents.h"
#include "sim/io/naming.h"
#include "sim/io/text.h"
#include "sim/io/text_file.h"

namespace vpu {
namespace {

void check_platform(const WorkloadChoice& choice, const NpuParameters& chip) {
    if (choice.platform.empty() || choice.config.name_or_file.empty()) return;
    if (load_parameters({choice.platform}).platform != chip.platform)
        refuse("--platform is {}, and the config '{}' is for platform {}", choice.platform,
               choice.config.name_or_file, chip.platform);
}

void refuse_generation_options(const std::string& path, const GenerationChoice& generation) {
    if (const auto options = generation.options(); !options.empty())
        refuse("{}: {} is for the folder of a language model", path, options.front());
}

CompiledModel open_model(const WorkloadChoice& choice, const std::function<CompileTarget()>& target) {
    std::optional<CompiledModel> model;
    if (choice.names_folder()) {
        if (choice.blob_index) refuse("{}: --blob is for files of blobs, and this is a folder", choice.path);
        model = record_model(choice.path, choice.generation, choice.compile, target());
    } else {
        if (!choice.blob_index && holds_npuw_model(choice.path))
            model = naming(choice.path, [&] { return read_npuw_model(choice.path); });
        GenerationChoice left_over = choice.generation;
        if (model) left_over.prompt = left_over.tokens = std::nullopt;
        refuse_generation_options(choice.path, left_over);
        if (!model) return load_model(choice.path, choice.blob_index, choice.compile, target);
        refuse_compile_options(choice.path, choice.compile);
    }
    naming(choice.path, [&] { choose_lengths(*model, choice.generation); });
    return std::move(*model);
}

}  // namespace

std::string platform_list() {
    std::string list;
    for (const Traits& generation : generations)
        list += (list.empty() ? "" : ", ") + std::to_string(number(generation.platform));
    return list;
}

ConfigChoice WorkloadChoice::chosen_config() const {
    if (platform.empty()) return config;
    if (std::ranges::count(built_in_configs(), platform) == 0) {
        if (platform.find(',') != platform.npos) refuse("only a local run takes several platforms");
        refuse("there is no platform {}: choose {}, or a chip that 'vpu-sim config' lists",
               in_quotes(platform), platform_list());
    }
    return {config.name_or_file.empty() ? platform : config.name_or_file, config.overrides};
}

NpuParameters WorkloadChoice::chip_for_source() const {
    const ConfigChoice chosen = chosen_config();
    NpuParameters chip =
        chosen.name_or_file.empty() ? load_parameters(encoded_platform, chosen) : load_parameters(chosen);
    check_platform(*this, chip);
    return chip;
}

bool holds_scenario(const std::string& path) { return first_letter_of_text(path) && !is_source_model(path); }

bool WorkloadChoice::names_folder() const {
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored);
}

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
            const std::string& file =
                stage.model.cache_path.empty() ? stage.model.path : stage.model.cache_path;
            const CompiledModel& own =
                *first_loaded.try_emplace({file, stage.blob_index}, &stage.model).first->second;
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
    std::vector<std::string> files = scenario ? files_of(*scenario) : std::vector{model.path};
    files.insert(files.end(), model.weight_files.begin(), model.weight_files.end());
    return files;
}

Workload open_workload(const WorkloadChoice& choice) {
    Workload workload;
    ConfigChoice config = choice.chosen_config();
    if (choice.names_scenario()) {
        if (choice.blob_index) refuse_for_scenario("--blob");
        if (const auto options = choice.compile.options(); !options.empty())
            refuse_for_scenario(options.front());
        refuse_generation_options(choice.path, choice.generation);
        load_residents(workload.scenario.emplace(read_scenario(choice.path, config)));
        check_platform(choice, workload.scenario->devices.front().chip);
        return workload;
    }
    const CompiledModel& model = workload.model = open_model(choice, [&] {
        workload.chip = choice.chip_for_source();
        return CompileTarget{workload.chip.platform, workload.chip.tiles};
    });
    if (!model.cache_path.empty()) return workload;
    if (config.name_or_file.empty()) {
        config.name_or_file = model.chip.name_or_file;
        config.overrides.insert(config.overrides.begin(), model.chip.overrides.begin(),
                                model.chip.overrides.end());
    }
    workload.chip = model.is_package ? load_parameters(config)
                                     : load_parameters(model.parts.front().blob->platform, config);
    check_platform(choice, workload.chip);
    return workload;
}

void refuse_for_scenario(std::string_view option) {
    refuse(
        "{} is for one blob or package: a scenario states its own models and requests, and only times them",
        option);
}

}  // namespace vpu
