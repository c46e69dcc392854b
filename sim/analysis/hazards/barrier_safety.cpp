#include <fmt/core.h>

#include <algorithm>

#include "sim/analysis/hazards/rules.h"

namespace vpu::checking {
namespace {

/// Each test reports at most one hazard for a use, and tells whether the use passed.
class BarrierSafety {
public:
    BarrierSafety(const Plan& plan, const Walk& walk, Hazards& hazards)
        : plan_(plan), walk_(walk), hazards_(hazards) {}

    bool is_free_in_time(UseIndex use) {
        const UseIndex before = plan_.earlier(use);
        if (before == none) return true;
        const auto follows = [&](TaskIndex task, Moment moment, const char* deed, const char* event) {
            if (walk_.order.precedes(walk_.uses[before].consumed, moment)) return true;
            hazards_.add(HazardKind::barrier_reuse, [&] {
                return before_consumption(before, moment, task, event,
                                          fmt::format("Task {} can {} {} while {} is still in use.", task,
                                                      deed, plan_.name_of(use), plan_.name_of(before)),
                                          use);
            });
            return false;
        };
        return std::ranges::all_of(
                   walk_.uses[use].producers,
                   [&](TaskIndex task) { return follows(task, walk_.tasks[task].end, "signal", "ends"); }) &&
               std::ranges::all_of(walk_.uses[use].consumers, [&](TaskIndex task) {
                   return follows(task, walk_.tasks[task].head, "begin to wait for", "is next in its queue");
               });
    }

    bool is_programmed_in_time(UseIndex use) {
        const TaskIndex writer = plan_.uses[use].writer;
        const UseIndex trigger = plan_.earlier(use, plan_.rings.empty() ? std::max(fifo_depth(), 1U) : 1);
        for (const TaskIndex task : walk_.uses[use].producers) {
            const Moment end = walk_.tasks[task].end;
            if (writer != none ? walk_.order.precedes(walk_.tasks[writer].end, end)
                               : has_served(trigger, end))
                continue;
            hazards_.add(HazardKind::barrier_unprogrammed, [&] {
                Hazard hazard{.what = fmt::format("Task {} can signal {} before it is programmed.", task,
                                                  plan_.name_of(use)),
                              .tasks = {task},
                              .barriers = {barrier_name(plan_, use)}};
                if (writer != none) {
                    hazard.missing = fmt::format("Task {} must end before task {} ends.", writer, task);
                    hazard.tasks.push_back(writer);
                } else {
                    hazard.missing =
                        fmt::format("Task {} must follow an enqueue that follows the consumption of {}.",
                                    task, plan_.name_of(trigger));
                    hazard.barriers.push_back(barrier_name(plan_, trigger));
                }
                return hazard;
            });
            return false;
        }
        return true;
    }

    bool fits_fifo(UseIndex use) {
        const TaskIndex writer = plan_.uses[use].writer;
        if (writer == none || walk_.tasks[writer].end == none) return true;
        const Moment written = walk_.tasks[writer].end;

        const UseIndex before = plan_.earlier(use);
        const TaskIndex rival = before == none ? writer : plan_.uses[before].writer;
        if (!walk_.order.precedes(walk_.tasks[rival].end, written)) {
            hazards_.add(HazardKind::barrier_reuse, [&] {
                return Hazard{.what = fmt::format("Task {} can program {} ahead of {}.", writer,
                                                  plan_.name_of(use), plan_.name_of(before)),
                              .missing = fmt::format("Task {} must end before task {} ends.", rival, writer),
                              .tasks = {rival, writer},
                              .barriers = {barrier_name(plan_, use), barrier_name(plan_, before)}};
            });
            return false;
        }
        const UseIndex leaving = plan_.earlier(use, fifo_depth() + 1);
        if (leaving == none || walk_.order.precedes(walk_.uses[leaving].consumed, written)) return true;
        hazards_.add(HazardKind::fifo_overflow, [&] {
            return before_consumption(
                leaving, written, writer, "ends",
                fmt::format(
                    "Task {} can program {} while the barrier's FIFO is full (barrier.fifo_depth is {}).",
                    writer, plan_.name_of(use), fifo_depth()),
                use);
        });
        return false;
    }

private:
    [[nodiscard]] std::uint32_t fifo_depth() const { return plan_.parameters.barrier.fifo_depth; }

    /// The firmware can be any amount late, but it serves consumptions before it enqueues anything more.
    [[nodiscard]] bool has_served(UseIndex consumed, Moment by) const {
        return consumed == none || std::ranges::any_of(walk_.feeds, [&](const FeedState& feed) {
                   return walk_.order.precedes(walk_.uses[consumed].consumed,
                                               walk_.order.latest(feed.chain, by));
               });
    }

    /// Names a task of `old_use` that is not certain to be done with it by `moment`, an event of `task`.
    [[nodiscard]] Hazard before_consumption(UseIndex old_use, Moment moment, TaskIndex task,
                                            const char* event, std::string what, UseIndex new_use) const {
        Hazard hazard{.what = std::move(what),
                      .tasks = {task},
                      .barriers = {barrier_name(plan_, new_use), barrier_name(plan_, old_use)}};
        const auto blame = [&](const std::vector<TaskIndex>& tasks, Moment TaskMoments::*done,
                               const char* verb) {
            const auto late = std::ranges::find_if(tasks, [&](TaskIndex other) {
                return !walk_.order.precedes(walk_.tasks[other].*done, moment);
            });
            if (late == tasks.end()) return false;
            hazard.missing = fmt::format("Task {} must {} before task {} {}.", *late, verb, task, event);
            hazard.tasks.push_back(*late);
            return true;
        };
        if (!blame(walk_.uses[old_use].consumers, &TaskMoments::start, "start"))
            blame(walk_.uses[old_use].producers, &TaskMoments::end, "end");
        return hazard;
    }

    const Plan& plan_;
    const Walk& walk_;
    Hazards& hazards_;
};

}  // namespace

std::vector<UseIndex> check_barrier_safety(const Plan& plan, const Walk& walk, Hazards& hazards) {
    // In the order of the walk, so that the first hazard is not the effect of another.
    std::vector<std::pair<Moment, UseIndex>> by_time;
    for (UseIndex use = 0; use < plan.uses.size(); ++use) by_time.emplace_back(walk.uses[use].opened, use);
    std::ranges::sort(by_time);

    BarrierSafety safety(plan, walk, hazards);
    std::vector<UseIndex> unsafe;
    for (const auto& [opened, use] : by_time) {
        if (!safety.is_free_in_time(use) || !safety.is_programmed_in_time(use) || !safety.fits_fifo(use))
            unsafe.push_back(use);
    }
    return unsafe;
}

}  // namespace vpu::checking
