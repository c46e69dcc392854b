#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/support/units.h"

namespace vpu {

using LayerIndex = std::uint32_t;

/// Why a task runs.
enum class Purpose : std::uint8_t {
    compute,     ///< an operation of the model
    weights,     ///< brings a layer's constants into CMX
    copy,        ///< moves activations within CMX
    conversion,  ///< changes only a tensor's layout or type
    spill,       ///< parks activations in DDR, or brings them back
    input,
    output,
    start_up,
    management,  ///< firmware steps, descriptor fetches, enqueues, barrier writes and cache operations
    profiling,
};

std::string_view name(Purpose purpose);

struct TaskCounts {
    std::int64_t dma = 0, dpu_invariants = 0, dpu_variants = 0, shave = 0;
};

/// A DPU task by its place in the blob: the nth invariant of a tile, from 0.
struct DpuTaskPlace {
    int tile = 0;
    int ordinal = 0;

    auto operator<=>(const DpuTaskPlace&) const = default;
};

/// Sums over a set of tasks.
struct Usage {
    Picoseconds dpu = 0, shave = 0, dma = 0, firmware = 0;  ///< busy time, summed over engines
    Picoseconds stride_penalty = 0;                         ///< the part of `dma` lost to short runs
    TaskCounts counts;
    std::int64_t macs = 0;
    double done_macs = 0;  ///< without those that sparsity skips
    double peak_macs = 0;  ///< what the DPUs could have done in their busy time
    std::uint64_t ddr_bytes = 0;
    double energy_uj = 0;  ///< with the static energy of their share of the latency
};

/// A row of the report: a layer of the model, or work that surrounds the layers.
struct Layer {
    std::string name;  ///< unique; the user's own text in a profiled blob
    std::string type;
    Purpose kind = Purpose::compute;   ///< never `weights` or `copy`, which count towards their layer
    std::optional<LayerIndex> serves;  ///< the layer whose conversions or spills this row holds
    Picoseconds start = 0, end = 0;    ///< of its tasks, prefetches included, on the timeline's clock
    Picoseconds latency = 0;           ///< its share of the critical path
    Usage usage;
    std::string bound;  ///< what takes most of its share, or of its busy time if it is off the path
    std::vector<DpuTaskPlace> dpu_tasks;
};

}  // namespace vpu
