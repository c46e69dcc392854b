#pragma once

#include <map>

#include "models/npu/npu_parameters.h"
#include "sim/device/protocol/messages.h"
#include "sim/input/blob/blob.h"

// What the worker learns of a blob. A function that takes a chip simulates, so it needs a process of its own.
namespace vpu::device {

/// Of a dynamic tensor, as its port of sizes holds them, by that port's place among the arguments.
using Sizes = std::map<std::size_t, std::vector<std::int32_t>>;

/// What the time of a blob's inference depends on, besides its company.
struct Conditions {
    Sizes input_sizes;
    std::string power_mode;  ///< empty for the config's

    auto operator<=>(const Conditions&) const = default;
};

/// One inference that has the chip to itself.
struct LoneRun {
    Picoseconds on_tiles = 0;  ///< while the job scheduler gives them to no other
    Picoseconds in_host = 0;
    std::vector<LayerTimes> layers;
    std::string report;  ///< as `run --json` writes it
};

struct Model {
    std::string name;
    std::size_t fingerprint = 0;
    int tiles = 0;
    std::vector<Argument> arguments;
    Sizes input_bounds, output_bounds;
    std::shared_ptr<const LoneRun> at_bounds;
};

/// A blob that an application has loaded.
struct Graph {
    SharedBytes content;
    Model model;
    /// An entry is empty while a helper simulates.
    std::map<Conditions, std::optional<Outcome<std::shared_ptr<const LoneRun>>>> runs;
    std::shared_ptr<const LoneRun> latest_run;
    std::string latest_power_mode;
    int unanswered = 0;  ///< inferences
};

/// Messages name it by its network.
Blob open_blob(const SharedBytes& content);

/// All but what needs a simulation.
Model describe_model(const Blob& blob);

/// Refuses a blob that is for another chip, or stalls.
Model study_model(const SharedBytes& content, const NpuParameters& chip);

std::shared_ptr<const LoneRun> run_alone(const SharedBytes& content, const NpuParameters& chip,
                                         const Conditions& conditions);

/// As `run --requests --json` writes it.
std::string report_with_requests(const SharedBytes& content, const NpuParameters& chip, int requests,
                                 const std::string& power_mode);

}  // namespace vpu::device
