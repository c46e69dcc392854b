#include "sim/analysis/occupancy.h"

#include <algorithm>
#include <map>

namespace vpu {

Occupancy::Occupancy(const Timeline& timeline, std::initializer_list<EngineKind> kinds) {
    std::vector<std::pair<Picoseconds, int>> changes;
    std::map<Engine, std::size_t> last_ends;
    for (const TaskEvent& task : timeline.tasks) {
        if (std::ranges::find(kinds, task.engine.kind) == kinds.end()) continue;
        // Tasks that follow one another without a gap make one span.
        std::size_t& last_end = last_ends[task.engine];
        if (last_end == 0 || changes[last_end].first != task.end - task.busy) {
            changes.emplace_back(task.end - task.busy, 1);
            last_end = changes.size();
            changes.emplace_back();
        }
        changes[last_end] = {task.end, -1};
    }
    std::ranges::sort(changes);

    points_.reserve(changes.size() + 1);
    points_.emplace_back();
    for (const auto& [time, change] : changes) {
        if (time != points_.back().time) points_.push_back(points_.back().moved_to(time));
        points_.back().engines += change;
    }
}

Occupancy::Point Occupancy::Point::moved_to(Picoseconds later) const {
    const Picoseconds span = later - time;
    return {later, busy + engines * span, idle + (engines == 0 ? span : 0), engines};
}

Occupancy::Point Occupancy::at(Picoseconds time) const {
    return std::prev(std::ranges::upper_bound(points_, time, {}, &Point::time))->moved_to(time);
}

}  // namespace vpu
