#include <fmt/core.h>

#include <algorithm>

#include "models/support/words.h"
#include "sim/analysis/hazards/rules.h"

namespace vpu::checking {
namespace {

/// Why a task cannot go on.
struct Obstacle {
    std::string text;
    TaskIndex holder = none;  ///< the task that would have to go on first; `none` if there is no such task
    std::optional<BarrierName> barrier;

    Obstacle after(const std::string& lead) && {
        text = lead + text;
        return std::move(*this);
    }
};

class Obstacles {
public:
    Obstacles(const Plan& plan, const Walk& walk) : plan_(plan), walk_(walk) {}

    [[nodiscard]] Obstacle of(TaskIndex task) const {
        const JobIndex job = plan_.job_of[task];
        const std::vector<TaskIndex>& heads = walk_.heads[plan_.jobs[job].queue];
        if (std::ranges::count(heads, task) != 0) return at_barrier(task);
        if (walk_.enqueued[job] == none) return before_enqueue(plan_.jobs[job]);
        const auto in_list =
            std::ranges::find(heads, job, [&](TaskIndex head) { return plan_.job_of[head]; });
        if (in_list != heads.end()) return behind(*in_list);
        return behind(first_unfinished(plan_.jobs[job].queue));
    }

private:
    static Obstacle behind(TaskIndex task) { return {fmt::format("is queued behind task {}", task), task}; }

    [[nodiscard]] TaskIndex first_unfinished(std::uint32_t queue) const {
        if (!walk_.heads[queue].empty()) return std::ranges::min(walk_.heads[queue]);
        for (const JobIndex job : plan_.queues[queue].jobs) {
            if (walk_.enqueued[job] == none) return plan_.jobs[job].first;
        }
        return none;
    }

    [[nodiscard]] Obstacle at_barrier(TaskIndex task) const {
        const TaskBarriers& barriers = plan_.task(task).barriers();
        if (walk_.tasks[task].start == none) {
            for (const int physical : barriers.wait) {
                if (walk_.producers_left(plan_, physical) != 0) return state_of(physical).after("waits for ");
            }
        }
        for (const int physical : barriers.post) {
            if (walk_.producers_left(plan_, physical) <= 0)
                return state_of(physical).after("is one producer too many for ");
        }
        return {"cannot go on"};
    }

    [[nodiscard]] Obstacle before_enqueue(const Job& job) const {
        if (job.enqueue_dma != none)
            return {fmt::format("is enqueued by task {}", job.enqueue_dma), job.enqueue_dma};
        const FeedState& feed = walk_.feeds[job.feed];
        const Job& next = plan_.jobs[plan_.feeds[job.feed][feed.enqueued]];
        if (&next != &job) return {fmt::format("is enqueued after task {}", next.first), next.first};
        if (job.is_orphan) return {"is in a work item that no barrier enqueues"};
        if (job.trigger != none && walk_.uses[job.trigger].consumed == none)
            return until_consumed(job.trigger).after("is enqueued on the consumption of ");
        if (!plan_.rings.empty()) {
            const std::vector<FeedList::Task>& tasks = plan_.rings[job.feed].tasks;
            if (tasks[feed.enqueued].gate.start_after > walk_.horizon) {
                if (walk_.horizon == plan_.uses.size())
                    return {"is to start after a barrier that is not in the table"};
                return until_consumed(plan_.earlier(walk_.horizon))
                    .after(fmt::format("is fed once virtual barrier {} is programmed, in place of ",
                                       walk_.horizon));
            }
            if (!walk_.has_slot(plan_, job.feed))
                return until_consumed(tasks[feed.clean].gate.clean_after)
                    .after("needs a ring slot that is freed by ");
        }
        return behind(first_unfinished(job.queue)).after("finds its work FIFO full, and ");
    }

    [[nodiscard]] Obstacle until_consumed(UseIndex use) const {
        if (use >= plan_.uses.size()) return {"a barrier that is not in the table"};
        const int physical = plan_.uses[use].physical;
        return state_of(physical).after(
            walk_.present(plan_, physical) == use ? "" : plan_.name_of(use) + ", a later use than ");
    }

    [[nodiscard]] Obstacle state_of(int physical) const {
        const UseIndex use = walk_.present(plan_, physical);
        if (use == none)
            return {fmt::format("physical barrier {}, which has no use left", physical), none,
                    BarrierName{physical}};

        const int producers = walk_.producers_left(plan_, physical);
        Obstacle obstacle{plan_.name_of(use), plan_.uses[use].writer, barrier_name(plan_, use)};
        if (producers < 0) {
            obstacle.text += fmt::format(", which task {} has yet to program", obstacle.holder);
            return obstacle;
        }
        const std::int64_t consumers =
            plan_.uses[use].counts.consumers - std::ssize(walk_.uses[use].consumers);
        obstacle.holder = nearest_task(physical, producers > 0);
        obstacle.text +=
            fmt::format(", which lacks {}; {}",
                        producers > 0 ? counted(producers, "producer") : counted(consumers, "consumer"),
                        obstacle.holder == none ? "no task is left to be one"
                                                : fmt::format("the nearest is task {}", obstacle.holder));
        return obstacle;
    }

    /// Of the tasks that have yet to signal or to await the barrier, the one with the least work before it.
    [[nodiscard]] TaskIndex nearest_task(int physical, bool signals) const {
        std::vector<std::size_t> ahead(plan_.queues.size());
        std::pair<std::size_t, TaskIndex> nearest{SIZE_MAX, none};
        for (TaskIndex task = 0; task < plan_.task_count(); ++task) {
            if ((signals ? walk_.tasks[task].end : walk_.tasks[task].start) != none) continue;
            const std::size_t place = ahead[plan_.jobs[plan_.job_of[task]].queue]++;
            const TaskBarriers& barriers = plan_.task(task).barriers();
            if ((signals ? barriers.post : barriers.wait).has(physical))
                nearest = std::min(nearest, {place, task});
        }
        return nearest.second;
    }

    const Plan& plan_;
    const Walk& walk_;
};

/// Follows the waits from one stuck task until they close or end.
Hazard follow_waits(const Plan& plan, const Walk& walk, TaskIndex task) {
    const Obstacles obstacles(plan, walk);
    std::vector<TaskIndex> tasks;
    std::vector<Obstacle> path;
    for (; task != none && std::ranges::count(tasks, task) == 0; task = path.back().holder) {
        tasks.push_back(task);
        path.push_back(obstacles.of(task));
    }
    Hazard hazard{.what = fmt::format("{} can never end, because of {}.",
                                      counted(static_cast<std::int64_t>(walk.unfinished), "task"),
                                      task == none ? "a wait that nothing ends" : "a cycle of waits")};
    const std::size_t first = task == none ? path.size() - 1 : std::ranges::find(tasks, task) - tasks.begin();
    for (std::size_t i = first; i < path.size(); ++i) {
        hazard.tasks.push_back(tasks[i]);
        hazard.waits.push_back(fmt::format("Task {} {}.", tasks[i], path[i].text));
        if (const auto& barrier = path[i].barrier) hazard.barriers.push_back(*barrier);
    }
    return hazard;
}

}  // namespace

void check_deadlock(const Plan& plan, const Walk& walk, Hazards& hazards) {
    if (walk.unfinished == 0) return;
    // A queue's first unfinished task has the lowest number of them.
    const auto stuck = std::ranges::find(walk.tasks, none, &TaskMoments::end);
    hazards.add(HazardKind::deadlock,
                [&] { return follow_waits(plan, walk, static_cast<TaskIndex>(stuck - walk.tasks.begin())); });
}

}  // namespace vpu::checking
