#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/analysis/hazards/rules.h"

namespace vpu::checking {
namespace {

class FetchSafety {
public:
    FetchSafety(const Plan& plan, const Walk& walk, Hazards& hazards)
        : plan_(plan), walk_(walk), hazards_(hazards) {
        for (const TaskIndex task : walk.started) {
            const DmaWork* dma = plan.dma(task);
            if (dma == nullptr || dma->role != DmaRole::fetch) continue;
            const auto [begin, end] = dma->descriptor->destination.bounds();
            const Fetch fetch{walk.tasks[task].start, task, begin, end};
            for_each_tile_in(dma->descriptor->destination.at.tiles,
                             [&](int tile) { fetches_.at(tile).push_back(fetch); });
        }
    }

    void check(TaskIndex task, const DescriptorSlot& slot) {
        if (!slot.fetch) return;
        const TaskIndex fetch = *slot.fetch;
        const int tile = plan_.task(task).engine.unit;
        const Address offset = descriptor_offset(slot.address);
        const MemoryRange range{tile, offset, offset + slot.bytes};
        if (!precedes_head(walk_.tasks[fetch].end, task) && is_new(fetch, false)) {
            hazards_.add(HazardKind::descriptor_unfetched, [&] {
                return Hazard{.what = fmt::format(
                                  "Task {} can reach its engine before task {} has fetched its descriptor.",
                                  task, fetch),
                              .missing = fmt::format(
                                  "Task {} must end before task {} is enqueued or linked to.", fetch, task),
                              .tasks = {task, fetch},
                              .memory = range};
            });
        }

        const std::vector<Fetch>& fetches = fetches_.at(tile);
        const auto next = std::find_if(
            std::ranges::upper_bound(fetches, walk_.tasks[fetch].start, {}, &Fetch::start), fetches.end(),
            [&](const Fetch& later) { return later.begin < range.end && range.begin < later.end; });
        if (next == fetches.end() || walk_.order.precedes(walk_.tasks[task].end, next->start) ||
            !is_new(next->task, true))
            return;
        hazards_.add(HazardKind::descriptor_overwritten, [&] {
            return Hazard{.what = fmt::format("Task {} can overwrite a descriptor that task {} still needs.",
                                              next->task, task),
                          .missing = fmt::format("Task {} must end before task {} starts.", task, next->task),
                          .tasks = {task, next->task},
                          .memory = range};
        });
    }

private:
    struct Fetch {
        Moment start = none;
        TaskIndex task = 0;
        Address begin = 0, end = 0;
    };

    /// A list leaves a shared FIFO only when a SHAVE is free, so of any two earlier lists one has ended.
    /// Clocks cannot say "one of two", but what precedes both of those ends precedes the list.
    [[nodiscard]] bool precedes_head(Moment moment, TaskIndex task) const {
        if (walk_.order.precedes(moment, walk_.tasks[task].head)) return true;
        constexpr std::uint32_t lists_searched = 16;
        const Job& job = plan_.jobs[plan_.job_of[task]];
        const Queue& queue = plan_.queues[job.queue];
        int later_ends = 0;
        for (std::uint32_t back = 1; back <= std::min(job.turn, lists_searched); ++back) {
            const Moment end = walk_.tasks[plan_.jobs[queue.jobs[job.turn - back]].end - 1].end;
            if (end != none && walk_.order.precedes(moment, end)) ++later_ends;
        }
        // A DPU or a DMA takes its next list while the last still runs.
        return queue.readers > 1 && later_ends >= queue.readers;
    }

    /// A fetch brings many descriptors, and is blamed once.
    bool is_new(TaskIndex fetch, bool overwrites) { return blamed_.emplace(fetch, overwrites).second; }

    const Plan& plan_;
    const Walk& walk_;
    Hazards& hazards_;
    std::array<std::vector<Fetch>, max_tiles> fetches_;
    std::set<std::pair<TaskIndex, bool>> blamed_;
};

/// The firmware keeps its own order and waits for room. A DMA can be trusted with neither.
void check_enqueue_dmas(const Plan& plan, const Walk& walk, const Queue& queue, Hazards& hazards) {
    for (std::size_t turn = 1; turn < queue.jobs.size(); ++turn) {
        const Job& job = plan.jobs[queue.jobs[turn]];
        if (job.enqueue_dma == none) continue;
        const Moment enqueued = walk.enqueued[queue.jobs[turn]];
        if (!walk.order.precedes(walk.enqueued[queue.jobs[turn - 1]], enqueued)) {
            hazards.add(HazardKind::enqueue_order, [&] {
                const TaskIndex passed = plan.jobs[queue.jobs[turn - 1]].first;
                return Hazard{.what = fmt::format("Task {} can enqueue task {} ahead of task {}.",
                                                  job.enqueue_dma, job.first, passed),
                              .missing = fmt::format("Task {} must be enqueued before task {} ends.", passed,
                                                     job.enqueue_dma),
                              .tasks = {job.enqueue_dma, job.first, passed}};
            });
        }
        // A list leaves the FIFO when the engine is through with the one before.
        if (turn <= queue.depth) continue;
        const TaskIndex leaving = plan.jobs[queue.jobs[turn - queue.depth]].first;
        const TaskIndex before = plan.jobs[queue.jobs[turn - queue.depth - 1]].end - 1;
        if (walk.order.precedes(walk.tasks[leaving].head, enqueued) ||
            walk.order.precedes(walk.tasks[before].end, enqueued))
            continue;
        hazards.add(HazardKind::fifo_overflow, [&] {
            return Hazard{
                .what = fmt::format(
                    "Task {} can write to the work FIFO of {} while it is full, at a depth of {}.",
                    job.enqueue_dma, name(queue.engine), queue.depth),
                .missing = fmt::format("Task {} must end before task {} ends.", before, job.enqueue_dma),
                .tasks = {job.enqueue_dma, before}};
        });
    }
}

/// The barrier that frees a slot must not be consumed before the slot's task has ended.
void check_ring(const Plan& plan, const Walk& walk, std::size_t feed, Hazards& hazards) {
    const FeedList& list = plan.rings[feed];
    const bool is_dma = list.kind == EngineKind::dma;
    const std::size_t reused = list.tasks.size() - std::min<std::size_t>(list.tasks.size(), list.ring.slots);
    for (std::size_t i = 0; i < list.tasks.size(); ++i) {
        const UseIndex use = list.tasks[i].gate.clean_after;
        if (use >= plan.uses.size() || walk.uses[use].consumed == none) continue;
        // A DMA's barrier also frees the slots of all the DMAs before it.
        const std::size_t freed = is_dma && reused > 0 ? std::min(i, reused - 1) : i;
        if (freed >= reused &&
            (is_dma || list.tasks[i].parent + list.parent_ring.slots > list.tasks.back().parent))
            continue;
        const TaskIndex task = plan.jobs[plan.feeds[feed][freed]].first;
        if (walk.order.precedes(walk.tasks[task].end, walk.uses[use].consumed)) continue;
        hazards.add(HazardKind::descriptor_overwritten, [&] {
            return Hazard{
                .what = fmt::format("The runtime can refill a ring slot that task {} still needs.", task),
                .missing = fmt::format("Task {} must end before {}, which frees the slot, is consumed.", task,
                                       plan.name_of(use)),
                .tasks = {task},
                .barriers = {barrier_name(plan, use)}};
        });
    }
}

}  // namespace

void check_management(const Plan& plan, const Walk& walk, Hazards& hazards) {
    FetchSafety fetches(plan, walk, hazards);
    for (const TaskIndex task : walk.started) {
        fetches.check(task, plan.schedule.tasks[task].own);
        fetches.check(task, plan.schedule.tasks[task].parent);
    }
    for (const Queue& queue : plan.queues) check_enqueue_dmas(plan, walk, queue, hazards);
    for (std::size_t feed = 0; feed < plan.rings.size(); ++feed) check_ring(plan, walk, feed, hazards);
}

}  // namespace vpu::checking
