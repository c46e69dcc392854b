#pragma once

#include "sim/analysis/hazards/plan.h"

namespace vpu::checking {

struct TaskMoments {
    Moment head = none;  ///< its engine turns to it, reads its descriptor and looks at its barriers
    Moment start = none, end = none;
};

struct UseState {
    std::vector<TaskIndex> producers, consumers;
    Moment opened = none, consumed = none;
    bool is_written = false;
};

/// How far the firmware has come with one of `Plan::feeds`.
struct FeedState {
    Chain chain = none;
    std::size_t enqueued = 0;
    std::size_t clean = 0;  ///< 3720: tasks whose ring slots are free again
};

/// One execution of a schedule, without time. Descriptors name physical barriers only, so it takes an
/// execution to tell which use each task meets. If the order that results forces every one of these meetings,
/// they are the same under every timing, and so is whether the schedule ends.
struct Walk {
    HappensBefore order;
    std::vector<TaskMoments> tasks;
    std::vector<TaskIndex> started;  ///< in an order that agrees with `order`
    std::vector<UseState> uses;
    std::vector<Moment> enqueued;  ///< for each job
    std::vector<FeedState> feeds;
    std::size_t unfinished = 0;  ///< tasks
    int peak_barriers = 0;       ///< the most that were between their first signal and their consumption

    // Where it stopped.
    std::array<std::size_t, BarrierMask::capacity> turns{};  ///< consumed uses of each physical barrier
    std::vector<std::vector<TaskIndex>> heads;               ///< for each queue, what its readers hold
    UseIndex horizon = 0;                                    ///< 3720: the first use not yet programmed

    /// The use that a physical barrier holds or is to get next; `none` after its last.
    [[nodiscard]] UseIndex present(const Plan& plan, int physical) const {
        const std::vector<UseIndex>& all = plan.uses_of.at(physical);
        return turns.at(physical) < all.size() ? all[turns.at(physical)] : none;
    }

    /// The signals that the barrier's present use still expects; -1 if it is not programmed.
    [[nodiscard]] int producers_left(const Plan& plan, int physical) const {
        const UseIndex use = present(plan, physical);
        if (use == none || !uses[use].is_written) return -1;
        return plan.uses[use].counts.producers - static_cast<int>(uses[use].producers.size());
    }

    /// 3720: whether the next task of a feed has a slot, and its parent too.
    [[nodiscard]] bool has_slot(const Plan& plan, std::size_t feed) const;
};

/// A task that would signal a barrier too early waits instead, so that the walk goes on and the missing
/// ordering can be named afterwards.
Walk walk_through(const Plan& plan);

}  // namespace vpu::checking
