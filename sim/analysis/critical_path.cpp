#include "sim/analysis/critical_path.h"

#include <algorithm>

namespace vpu {
namespace {

const TaskEvent* last_task_of(const Timeline& timeline) {
    if (const TaskEvent* last = timeline.find(timeline.inference.last_task)) return last;
    if (timeline.tasks.empty()) return nullptr;
    return &*std::ranges::max_element(timeline.tasks, {}, &TaskEvent::end);
}

}  // namespace

Picoseconds device_end_of(const Timeline& timeline) {
    const InferenceEvent& inference = timeline.inference;
    const TaskEvent* last = last_task_of(timeline);
    if (last == nullptr) return inference.device_start;
    return last->id == inference.last_task ? inference.device_end : last->end;
}

std::vector<PathSegment> critical_path(const Timeline& timeline) {
    const Picoseconds device_start = timeline.inference.device_start;
    Picoseconds cursor = device_end_of(timeline);
    std::vector<PathSegment> path;
    for (const TaskEvent* task = last_task_of(timeline);
         task != nullptr && path.size() < timeline.tasks.size(); task = timeline.find(task->release.by)) {
        const Picoseconds start = std::min(std::max(task->start, device_start), cursor);
        path.push_back({static_cast<std::size_t>(task - timeline.tasks.data()), start, cursor});
        cursor = start;
    }
    // Only after a stall can the chain stop short, at a task that never ended.
    if (!path.empty()) path.back().start = device_start;
    std::ranges::reverse(path);
    return path;
}

}  // namespace vpu
