#pragma once

#include "models/npu/npu_parameters.h"
#include "sim/input/compiled_model.h"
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

    [[nodiscard]] bool names_scenario() const;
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

/// Reads and checks every file.
Workload open_workload(const WorkloadChoice& choice);

/// For an option that shapes the run of one model.
[[noreturn]] void refuse_for_scenario(std::string_view option);

}  // namespace vpu
