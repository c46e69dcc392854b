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

LossMeter::Parts LossMeter::parts_of(const PathSegment& segment) const {
    const TaskEvent& task = tasks_[segment.task];
    const Picoseconds length = segment.end - segment.start;
    const bool is_dpu = task.engine.kind == EngineKind::dpu;
    if (const std::optional<Loss> whole = whole_loss(task, labels_[segment.task])) {
        // A copy is no wait while something computes, nor is a kernel while a DPU does.
        const Occupancy& others = task.engine.kind == EngineKind::shave ? dpus_ : shaves_and_dpus_;
        return {{*whole, is_dpu ? length : others.idle(segment.start, segment.end)}};
    }
    if (!is_dpu) return {};
    const auto part = [&](double lost) {
        return static_cast<Picoseconds>(lost * static_cast<double>(length));
    };
    const double padding = labels_[segment.task].padding;
    return {{Loss::padded_channels, part(padding)},
            {Loss::idle_tiles, part(idle_tile_share(task) * (1 - padding))}};
}

}  // namespace vpu
