#pragma once

#include <span>
#include <vector>

#include "sim/analysis/critical_path.h"
#include "sim/analysis/layer.h"
#include "sim/analysis/run_result.h"

namespace vpu {

struct EngineUse {
    Engine engine;
    Picoseconds busy = 0;
    std::int64_t tasks = 0;
    double energy_uj = 0;  ///< of its tasks, with their traffic to CMX and DDR
};

/// Bytes that DMAs wrote, descriptors included. A multicast counts once.
struct BytesMoved {
    std::uint64_t ddr_to_cmx = 0, cmx_to_ddr = 0, cmx_to_cmx = 0, ddr_to_ddr = 0;
};

struct BarrierUse {
    int peak = 0;  ///< the most physical barriers that were signalled and not yet consumed at one time
    Picoseconds programming = 0;  ///< busy time of the firmware steps and DMAs that write their counts
    Picoseconds programming_on_path = 0;
};

struct Totals {
    Usage usage;
    Energy energy;
    std::vector<EngineUse> engines;  ///< sorted; idle ones too
    BytesMoved bytes;
    BarrierUse barriers;
    Picoseconds on_default_shave_costs = 0;  ///< the share of the critical path that rests on them
    Picoseconds on_custom_formulas = 0;
    Picoseconds on_strided_runs = 0;
    Picoseconds on_assumed_densities = 0;
    Picoseconds cmx_conflicts = 0;  ///< summed over DPUs and SHAVEs
};

/// The 3720's feeder belongs to the firmware, although it moves bytes like any DMA.
inline const DmaWork* scheduled_dma(const TaskEvent& task) {
    return task.engine.kind == EngineKind::dma ? std::get_if<DmaWork>(&task.work) : nullptr;
}

/// Without those that sparsity skips.
inline double done_macs(const DpuEffort& effort) {
    return static_cast<double>(effort.macs) * effort.weight_density * effort.input_density;
}

/// The bytes that a DMA reads from DDR and writes to it.
std::uint64_t ddr_traffic(const DmaDescriptor& dma);
/// Of the transfers that a kernel makes itself.
std::uint64_t ddr_traffic(const ShaveCall& call);

/// Adds all but `counts.dpu_invariants`, which a single variant cannot tell, and the energy.
void add_task(Usage& usage, const TaskEvent& task);

Totals totals_of(const RunResult& run, std::span<const Layer> layers, std::span<const PathSegment> path);

}  // namespace vpu
