#include "sim/session/activity_log.h"

#include <algorithm>
#include <array>

namespace vpu {

int ActivityLog::add_track(std::string group, std::string name) {
    tracks.push_back({std::move(group), std::move(name)});
    return static_cast<int>(tracks.size()) - 1;
}

int ActivityLog::add_queue(std::string group, std::string name) {
    queues.push_back({{std::move(group), std::move(name)}, {{0, 0}}});
    return static_cast<int>(queues.size()) - 1;
}

void ActivityLog::add(const Activity& activity) {
    if (activity.end <= std::max(from, activity.start) || activity.start >= until) return;
    // Requests that wait can be without number, unlike the work that is under way when the window closes.
    if (activity.kind == Kind::request && activity.end > until) return;
    activities.push_back(activity);
    if (activities.size() == most_activities) until = std::min(until, activity.end);
}

void ActivityLog::add(const TaskEvent& task) {
    if (tasks.size() == most_tasks || task.start < from || task.start >= until) return;
    tasks.push_back({task.inference, task.engine, task.bound, task.end - task.busy, task.end});
    inference_runs.try_emplace(task.inference, Activity{.track = -1});
}

void ActivityLog::add_queue_length(int queue, Picoseconds time, std::int64_t length) {
    if (time >= until) return;
    add_sample(queues[queue].samples, std::max(time, from), static_cast<double>(length));
    if (time > from && ++queue_samples == 4 * most_activities) until = time;
}

void ActivityLog::place_inference(std::uint32_t inference, const Activity& run) {
    if (const auto found = inference_runs.find(inference); found != inference_runs.end()) found->second = run;
}

std::string_view name(ActivityLog::Kind kind) {
    constexpr std::array names{"request", "work", "blocked", "firmware"};
    return names.at(static_cast<std::size_t>(kind));
}

}  // namespace vpu
