#include "sim/report/trace/statistics.h"

#include <algorithm>

namespace vpu {
namespace {

/// The time for which at least one task of these kinds runs on the device.
Picoseconds time_covered_by(const Timeline& timeline, std::initializer_list<EngineKind> kinds) {
    const Picoseconds device_end = device_end_of(timeline);
    Picoseconds covered = 0;
    Picoseconds reached = timeline.inference.device_start;
    for (const TaskEvent& task : timeline.tasks) {
        const Picoseconds end = std::min(task.end, device_end);
        if (end <= reached || std::ranges::find(kinds, task.engine.kind) == kinds.end()) continue;
        covered += end - std::max(task.start, reached);
        reached = end;
    }
    return covered;
}

}  // namespace

std::vector<Trace::Arg> task_statistics(const BlobReport& report) {
    const Timeline& timeline = report.run.timeline;
    const Picoseconds dma = time_covered_by(timeline, {EngineKind::dma});
    const Picoseconds dpu = time_covered_by(timeline, {EngineKind::dpu});
    const Picoseconds shave = time_covered_by(timeline, {EngineKind::shave});
    const Picoseconds dma_or_dpu = time_covered_by(timeline, {EngineKind::dma, EngineKind::dpu});
    const Picoseconds dma_or_shave = time_covered_by(timeline, {EngineKind::dma, EngineKind::shave});
    const Picoseconds dpu_or_shave = time_covered_by(timeline, {EngineKind::dpu, EngineKind::shave});
    const Picoseconds any = time_covered_by(timeline, {EngineKind::dma, EngineKind::dpu, EngineKind::shave});
    const Picoseconds total = report.analysis.latencies.device;
    const Usage& usage = report.analysis.totals.usage;
    return {{"total duration", to_us(total)},
            {"DMA duration", to_us(dma)},
            {"DPU duration", to_us(dpu)},
            {"SW duration", to_us(shave)},
            {"DMA-DPU overlap", to_us(dma + dpu - dma_or_dpu)},
            {"DMA-SW overlap", to_us(dma + shave - dma_or_shave)},
            {"SW-DPU overlap", to_us(dpu + shave - dpu_or_shave)},
            {"all tasks union", to_us(any)},
            {"total idle", to_us(total - any)},
            {"SW duration without DPU overlap", to_us(dpu_or_shave - dpu)},
            {"DMA duration without overlaps", to_us(any - dpu_or_shave)},
            {"Sum of DMA task durations", to_us(usage.dma)},
            {"Sum of DPU task durations", to_us(usage.dpu)},
            {"Sum of SW task durations", to_us(usage.shave)}};
}

}  // namespace vpu
