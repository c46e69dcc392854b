#pragma once

#include "models/npu/npu_parameters.h"
#include "sim/input/compiled_model.h"
#include "sim/input/language/generation_choice.h"
#include "sim/input/scenario.h"

namespace vpu {

/// A file to simulate and the chip for it, as a user names them.
struct WorkloadChoice {
    std::string path;
    std::optional<int> blob_index;
    /// Without a name, the overrides apply to the chip that the file is for. In a scenario, a name replaces
    /// the config of every device, and an override may also change a key of the scenario.
    ConfigChoice config;
    bool is_scenario = false;  ///< whatever its name; otherwise only a `.yaml` or `.yml` file is one
    std::string platform;      ///< the built-in config that stands in if `config` names none
    CompileChoice compile;
    GenerationChoice generation;

    [[nodiscard]] bool names_scenario() const;
    /// It then holds a language model.
    [[nodiscard]] bool names_folder() const;
    [[nodiscard]] bool is_to_be_compiled() const { return names_folder() || is_source_model(path); }
    /// `config`, with the platform's name if it has none of its own.
    [[nodiscard]] ConfigChoice chosen_config() const;
    /// Whether an option is given that the reference compiler lacks, where a command has both.
    [[nodiscard]] bool asks_for_intels_compiler() const {
        return !platform.empty() || compile.options().size() > compile.shapes.size();
    }
    /// The chip that a model is compiled for.
    [[nodiscard]] NpuParameters chip_for_source() const;
};

/// One blob of a workload, with the chip that runs it.
struct PlacedBlob {
    Blob& blob;
    const NpuParameters& chip;
    std::size_t part;
    std::string_view device;  ///< of a scenario
};

/// One model on one chip, or a scenario with models and chips of its own.
struct Workload {
    CompiledModel model;
    NpuParameters chip;
    std::optional<Scenario> scenario;

    [[nodiscard]] const std::string& path() const { return scenario ? scenario->path : model.path; }
    [[nodiscard]] std::vector<Scenario::Device> devices() const;
    /// Each once for each device that may run it. Stages that name one file share its blobs here.
    [[nodiscard]] std::vector<PlacedBlob> blobs() const;
    /// The file itself, and those that a scenario names.
    [[nodiscard]] std::vector<std::string> files() const;
};

/// Their numbers, with commas between them.
std::string platform_list();

/// Whether the content is text, and no model: a scenario, whatever its name.
bool holds_scenario(const std::string& path);

/// Reads and checks every file, and compiles the models among them.
Workload open_workload(const WorkloadChoice& choice);

/// For an option that shapes the run of one model.
[[noreturn]] void refuse_for_scenario(std::string_view option);

}  // namespace vpu
