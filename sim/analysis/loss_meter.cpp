#include "sim/analysis/loss_meter.h"

#include <algorithm>

namespace vpu {
namespace {

/// The loss that a task is as a whole.
std::optional<Loss> whole_loss(const TaskEvent& task, const TaskLabel& label) {
    switch (label.purpose) {
        case Purpose::weights: return Loss::weights;
        case Purpose::spill: return Loss::spills;
        case Purpose::conversion: return label.at_edge ? Loss::edge_conversions : Loss::inner_conversions;
        case Purpose::input:
        case Purpose::output: return Loss::io_copies;
        case Purpose::start_up:
        case Purpose::management: return Loss::management;
        case Purpose::profiling: return Loss::profiling;
        default: return task.engine.kind == EngineKind::shave ? std::optional(Loss::shave) : std::nullopt;
    }
}

}  // namespace

int available_tiles(const Blob& blob, const RunResult& run) {
    const int side_by_side = std::min(run.chip.tiles / blob.tiles, run.requests);
    return run.chip.tiles / std::max(side_by_side, 1);
}

LossMeter::LossMeter(const Blob& blob, const RunResult& run, const Analysis& analysis)
    : tasks_(run.timeline.tasks),
      labels_(analysis.labels),
      tiles_(available_tiles(blob, run)),
      dpus_(run.timeline, {EngineKind::dpu}),
      shaves_and_dpus_(run.timeline, {EngineKind::dpu, EngineKind::shave}) {}

double LossMeter::idle_tile_share(const TaskEvent& task) const {
    if (task.busy == 0) return 0;
    const Picoseconds used = dpus_.busy(task.end - task.busy, task.end);
    return std::max(1 - static_cast<double>(used) / static_cast<double>(task.busy * tiles_), 0.0);
}

double LossMeter::share(Loss loss, std::size_t task) const {
    if (const std::optional<Loss> whole = whole_loss(tasks_[task], labels_[task]))
        return whole == loss ? 1 : 0;
    if (tasks_[task].engine.kind != EngineKind::dpu) return 0;
    if (loss == Loss::padded_channels) return labels_[task].padding;
    return loss == Loss::idle_tiles ? idle_tile_share(tasks_[task]) : 0;
}

Picoseconds LossMeter::time(Loss loss, const PathSegment& segment) const {
    double lost = share(loss, segment.task);
    if (lost == 0) return 0;
    // A copy is no wait while something computes, nor is a kernel while a DPU does.
    switch (tasks_[segment.task].engine.kind) {
        case EngineKind::dpu: break;
        case EngineKind::shave: return dpus_.idle(segment.start, segment.end);
        default: return shaves_and_dpus_.idle(segment.start, segment.end);
    }
    if (loss == Loss::idle_tiles) lost *= 1 - share(Loss::padded_channels, segment.task);
    return static_cast<Picoseconds>(lost * static_cast<double>(segment.end - segment.start));
}

}  // namespace vpu
