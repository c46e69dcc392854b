#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/session/board_result.h"
#include "sim/session/deployment.h"

namespace vpu {

std::optional<double> find_metric(const Metrics& metrics, std::string_view name);

/// True of rates. For every other metric, less is better.
bool more_is_better(std::string_view metric);

/// Figures are compared as they are stored and shown: to three decimals.
double as_stored(double value);

struct MeasuredLayer {
    enum class Role : std::uint8_t { model, input, output, management };

    std::string name;
    std::string type;    ///< a baseline has none
    std::string serves;  ///< the layer whose conversions or spills these are, if any
    Role role = Role::model;
    double dpu_us = 0, shave_us = 0, dma_us = 0;
    std::optional<double> latency_us;            ///< a trace has no critical path
    std::optional<double> energy_uj;             ///< nor any energy
    std::vector<std::pair<int, int>> dpu_tasks;  ///< tile, and ordinal on that tile
    std::optional<double> busy_us;               ///< a board tells only this sum of the engines' times

    [[nodiscard]] Metrics metrics() const;
    void add_times(const MeasuredLayer& other);
};

inline constexpr std::string_view default_layer_metric = "busy_us";

/// A node of a package's model.
struct MeasuredNode {
    std::string name, type;

    auto operator<=>(const MeasuredNode&) const = default;
};

inline constexpr std::string_view cpu_nodes_metric = "cpu_nodes";

/// What is compared and gated, whichever way it was obtained.
struct Measurement {
    enum class Names : std::uint8_t { profiled, recovered, intel_trace, none };

    std::string description;  ///< what kind of figures these are, and under which settings
    Metrics metrics;
    Names names = Names::profiled;
    std::vector<MeasuredLayer> layers;
    std::vector<MeasuredNode> cpu_nodes;  ///< those that run there
    std::vector<MeasuredNode> npu_nodes;  ///< a baseline has none
    std::vector<std::string> stall;
    std::vector<std::string> notices;
    std::vector<std::string> output_names;  ///< of a saved report, whose tensors are in files of their own
    std::vector<Tensor> outputs;
    std::optional<Board> board;  ///< that measured it
};

}  // namespace vpu
