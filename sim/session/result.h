#pragma once

#include "sim/analysis/analysis.h"
#include "sim/input/tensor.h"
#include "sim/io/wire.h"
#include "sim/session/deployment.h"
#include "sim/session/generation.h"

namespace vpu {

template <>
inline constexpr bool wire::holds_views<HostSpan> = true;
template <>
inline constexpr bool wire::holds_views<ActivityLog::Task> = true;

/// Of a saved report. It rises when a field is removed or changes its meaning.
constexpr int report_schema = 1;

/// Parts and rows often say the same.
void note_once(std::vector<std::string>& notices, const std::string& notice);

/// One blob, run alone.
struct BlobResult {
    RunResult run;
    Analysis analysis;
    std::vector<Tensor> outputs;  ///< the model's, in the blob's order; none after a stall
    std::map<LayerIndex, std::string> stored_layers;
};

/// Tensors that the CPU moves to or from an NPU part's buffers.
struct Copies {
    std::uint64_t bytes = 0;
    Picoseconds time = 0;  ///< measured
};

struct PartResult {
    Picoseconds start = 0;            ///< after its copies in
    std::optional<Picoseconds> time;  ///< an NPU part's is simulated, end to end; a CPU part's is measured
    Copies in, out;
    std::optional<BlobResult> npu;

    /// What to add to a time of its timeline to count from the start of the whole model.
    [[nodiscard]] Picoseconds shift() const { return start - npu.value().run.timeline.inference.submitted; }
};

/// What came of a `Request`. Every table, trace, page and gate is a function of the two.
struct Result {
    std::vector<PartResult> parts;         ///< of a model, up to one that stalls
    std::optional<Analysis> joined;        ///< of several NPU parts, with times from the model's start
    std::optional<Deployment> deployment;  ///< of a scenario
    std::optional<Generation> generation;  ///< of a model with a `CallPlan`
    double throughput_fps = 0;             ///< of the NPU's parts
    /// With the CPU's measured time too, unless some of that is missing.
    std::optional<double> measured_throughput_fps;
    std::vector<Tensor> outputs;
    std::vector<std::string> notices;  ///< sentences on what was assumed or not modelled
    std::vector<std::string> stall;    ///< empty if the run completed

    /// Of a model.
    [[nodiscard]] const Analysis& analysis() const {
        return joined ? *joined : parts.at(0).npu.value().analysis;
    }
    [[nodiscard]] bool is_measured() const { return measured_throughput_fps.has_value(); }
    /// What the CPU spends on each part of a package, copies included. Empty for a blob.
    [[nodiscard]] std::vector<Picoseconds> cpu_times() const;
    [[nodiscard]] Picoseconds cpu_time() const;
    [[nodiscard]] Picoseconds copy_time() const;
    /// Of the parts one after another.
    [[nodiscard]] Picoseconds total_time() const {
        return analysis().latencies.end_to_end + cpu_time() + copy_time();
    }
    /// What the NPU's own rail shows while it works, with any inferences that run side by side.
    [[nodiscard]] double power_w() const;
    /// Where a real chip's figure lies four times in five. The parts run on one chip, so their errors go
    /// together.
    [[nodiscard]] std::array<double, 2> range_us(Level level) const;
};

}  // namespace vpu
