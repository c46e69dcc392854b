#include <fmt/core.h>

#include <map>

#include "sim/report/trace/formats.h"

namespace vpu {
namespace {

class DeploymentTracer {
public:
    DeploymentTracer(const Scenario& scenario, const ActivityLog& log) : scenario_(scenario), log_(log) {}

    Trace build() && {
        // The log's tracks come first, so they keep their numbers.
        for (const ActivityLog::Track& track : log_.tracks)
            trace_.add_track(trace_.add_group(track.group), track.name);
        for (const ActivityLog::Activity& activity : log_.activities) add_activity(activity);
        for (const ActivityLog::QueueLengths& queue : log_.queues)
            trace_.add_counter(trace_.add_group(queue.track.group), queue.track.name, "requests",
                               queue.samples);
        add_tasks();
        return std::move(trace_);
    }

private:
    void add_activity(const ActivityLog::Activity& activity) {
        using Kind = ActivityLog::Kind;
        const Scenario::Model& model = scenario_.models[activity.model];
        std::string title(name(activity.kind));
        if (activity.kind == Kind::work)
            title = fmt::format("{}: {}", model.name, model.stages[activity.stage].name);
        const Trace::Index slice =
            trace_.add_slice(activity.track, trace_.texts.add(title), trace_.texts.add(name(activity.kind)),
                             activity.start, activity.end);
        add_owner(activity);
        if (activity.kind == Kind::request && model.deadline)
            trace_.add_count("missed_deadline", activity.end - activity.start > *model.deadline ? 1 : 0);

        // Arrows follow a request from stage to stage. The PEs' tracks are the first.
        if (activity.kind != Kind::work || activity.track < std::ssize(scenario_.pes)) return;
        const auto [last, is_first] = last_work_.try_emplace({activity.model, activity.request}, slice);
        if (!is_first) trace_.flows.push_back({std::exchange(last->second, slice), slice});
    }

    void add_tasks() {
        std::map<std::pair<int, Engine>, Trace::Index> tracks;
        for (const ActivityLog::Task& task : log_.tasks)
            tracks[{log_.inference_runs.at(task.inference).track, task.engine}];
        for (auto& [key, track] : tracks) {
            if (key.first >= 0)
                track = trace_.add_track(trace_.add_group(log_.tracks[key.first].name), name(key.second));
        }
        for (const ActivityLog::Task& task : log_.tasks) {
            const ActivityLog::Activity& run = log_.inference_runs.at(task.inference);
            if (run.track < 0) continue;  // it stalled
            trace_.add_slice(tracks[{run.track, task.engine}], trace_.texts.add(task.bound),
                             trace_.texts.add("task"), task.start, task.end);
            add_owner(run);
        }
    }

    void add_owner(const ActivityLog::Activity& activity) {
        trace_.add_text("model", scenario_.models[activity.model].name);
        trace_.add_count("request", static_cast<std::int64_t>(activity.request));
    }

    const Scenario& scenario_;
    const ActivityLog& log_;
    Trace trace_;
    std::map<std::pair<int, std::uint64_t>, Trace::Index> last_work_;
};

}  // namespace

Trace trace_of(const Scenario& scenario, const ActivityLog& log) {
    return DeploymentTracer(scenario, log).build();
}

}  // namespace vpu
