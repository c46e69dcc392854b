#include "sim/analysis/totals.h"

#include <bitset>
#include <map>

#include "models/custom_operators/invocation.h"

namespace vpu {
namespace {

void add_bytes(BytesMoved& moved, const DmaDescriptor& dma) {
    const Memory from = dma.source.at.memory;
    const Memory to = dma.destination.at.memory;
    if (dma.fills || (to != Memory::ddr && to != Memory::cmx)) return;
    const std::uint64_t bytes = dma.destination.bytes();
    if (from == Memory::ddr) (to == Memory::ddr ? moved.ddr_to_ddr : moved.ddr_to_cmx) += bytes;
    if (from == Memory::cmx) (to == Memory::ddr ? moved.cmx_to_ddr : moved.cmx_to_cmx) += bytes;
}

bool programs_barriers(const TaskEvent& task) {
    if (const auto* step = std::get_if<FirmwareWork>(&task.work))
        return step->step == FirmwareStep::program_barriers;
    const DmaWork* dma = scheduled_dma(task);
    return dma != nullptr && dma->role == DmaRole::barriers;
}

int peak_barriers(const Timeline& timeline) {
    std::bitset<BarrierMask::capacity> in_use;
    std::size_t peak = 0;
    for (const BarrierEvent& event : timeline.barriers) {
        if (event.change == BarrierEvent::Change::produced) in_use.set(event.barrier);
        peak = std::max(peak, in_use.count());
        if (event.producers == 0 && event.consumers == 0) in_use.reset(event.barrier);
    }
    return static_cast<int>(peak);
}

}  // namespace

std::uint64_t ddr_traffic(const DmaDescriptor& dma) {
    const bool reads = dma.source.at.memory == Memory::ddr && !dma.fills;
    const bool writes = dma.destination.at.memory == Memory::ddr;
    return (reads ? dma.source.bytes() : 0) + (writes ? dma.destination.bytes() : 0);
}

std::uint64_t ddr_traffic(const ShaveCall& call) {
    return call.ddr_bytes > 0 && call.moves_own_data() ? static_cast<std::uint64_t>(call.ddr_bytes) : 0;
}

void add_task(Usage& usage, const TaskEvent& task) {
    if (const DmaWork* dma = scheduled_dma(task)) {
        usage.dma += task.busy;
        // Contiguous, it would still have ended no sooner than the transfer before it.
        usage.stride_penalty += std::min(dma->stride_penalty, task.busy);
        usage.ddr_bytes += ddr_traffic(*dma->descriptor);
        ++usage.counts.dma;
    } else if (const auto* dpu = std::get_if<DpuWork>(&task.work)) {
        usage.dpu += task.busy;
        usage.macs += dpu->effort->macs;
        usage.done_macs += done_macs(*dpu->effort);
        usage.peak_macs += dpu->effort->peak_macs_per_us * dpu->speed * to_us(task.busy);
        ++usage.counts.dpu_variants;
    } else if (const auto* shave = std::get_if<ShaveWork>(&task.work)) {
        usage.shave += task.busy;
        usage.ddr_bytes += ddr_traffic(*shave->call);
        ++usage.counts.shave;
    } else {
        usage.firmware += task.busy;
    }
}

Totals totals_of(const RunResult& run, std::span<const Layer> layers, std::span<const PathSegment> path) {
    Totals totals;
    std::map<Engine, EngineUse> engines;
    for (const Engine engine : run.chip.engines) engines[engine] = {};
    for (const TaskEvent& task : run.timeline.tasks) {
        add_task(totals.usage, task);
        if (const DmaWork* dma = scheduled_dma(task)) add_bytes(totals.bytes, *dma->descriptor);
        if (programs_barriers(task)) totals.barriers.programming += task.busy;
        totals.cmx_conflicts += task.cmx_conflicts;
        EngineUse& use = engines[task.engine];
        use.busy += task.busy;
        ++use.tasks;
    }
    for (const auto& [engine, use] : engines) totals.engines.push_back({engine, use.busy, use.tasks});
    for (const Layer& layer : layers) totals.usage.counts.dpu_invariants += layer.usage.counts.dpu_invariants;

    for (const PathSegment& segment : path) {
        const TaskEvent& task = run.timeline.tasks[segment.task];
        const auto& work = task.work;
        const Picoseconds share = segment.end - segment.start;
        // A segment also holds the wait that follows its task.
        if (programs_barriers(task)) totals.barriers.programming_on_path += std::min(share, task.busy);
        if (const auto* shave = std::get_if<ShaveWork>(&work); shave != nullptr && shave->cost_is_default)
            totals.on_default_shave_costs += share;
        if (custom::is_timed_by_formula(task)) totals.on_custom_formulas += share;
        if (const auto* dpu = std::get_if<DpuWork>(&work); dpu != nullptr && dpu->effort->density_assumed)
            totals.on_assumed_densities += share;
        if (const DmaWork* dma = scheduled_dma(task); dma != nullptr && dma->stride_penalty > 0)
            totals.on_strided_runs += rounded(static_cast<double>(share) * to_us(dma->stride_penalty) /
                                              to_us(task.end - task.start));
    }
    totals.barriers.peak = peak_barriers(run.timeline);
    return totals;
}

}  // namespace vpu
