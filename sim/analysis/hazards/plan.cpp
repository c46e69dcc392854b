#include "sim/analysis/hazards/plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/support/error.h"

namespace vpu::checking {

Plan::Plan(const Blob& checked, const Schedule& tasks, const NpuParameters& chip)
    : blob(checked),
      schedule(tasks),
      parameters(chip),
      job_of(tasks.tasks.size()),
      rings(tasks.inference.feed_lists) {
    const MappedInference& inference = schedule.inference;
    if (management() == Management::full) {
        add_written_uses();
    } else {
        for (std::uint32_t i = 0; i < inference.barriers.size(); ++i) {
            const VirtualBarrier& row = inference.barriers[i];
            if (row.physical >= BarrierMask::capacity)
                refuse("virtual barrier {} is on physical barrier {}, which no chip has", i, row.physical);
            add_use({row.physical, 0, i, {row.producers, row.consumers, i == inference.final_barrier}});
        }
    }
    management() == Management::runtime ? add_ring_jobs() : add_managed_jobs();
}

void Plan::add_use(Use use) {
    std::vector<UseIndex>& turns = uses_of.at(use.physical);
    use.turn = static_cast<std::uint32_t>(turns.size());
    turns.push_back(static_cast<UseIndex>(uses.size()));
    uses.push_back(use);
}

void Plan::add_written_uses() {
    for (const BarrierWrite& write : schedule.barrier_writes)
        add_use({.physical = write.barrier, .counts = write.counts, .writer = write.dma});

    // The table only lends its numbers.
    std::array<std::size_t, BarrierMask::capacity> turns{};
    for (std::uint32_t i = 0; i < schedule.inference.barriers.size(); ++i) {
        const int physical = schedule.inference.barriers[i].physical;
        if (physical < BarrierMask::capacity && turns.at(physical) < uses_of.at(physical).size())
            uses[uses_of.at(physical)[turns.at(physical)++]].virtual_barrier = i;
    }
}

JobIndex Plan::add_job(Job job, Engine engine) {
    auto queue = std::ranges::find(queues, engine, &Queue::engine);
    if (queue == queues.end()) {
        const FifoParameters& fifo = parameters.fifo;
        const bool is_shave = engine.kind == EngineKind::shave;
        const int depth =
            is_shave ? fifo.shave_depth : (engine.kind == EngineKind::dpu ? fifo.dpu_depth : fifo.dma_depth);
        // The DMAs in a ring are linked, and pass no FIFO.
        const bool is_linked = management() == Management::runtime && engine.kind == EngineKind::dma;
        queue =
            queues.insert(queue, {engine, is_shave && management() != Management::full ? shaves_per_tile : 1,
                                  is_linked ? none : static_cast<std::uint32_t>(depth)});
    }
    const auto index = static_cast<JobIndex>(jobs.size());
    job.queue = static_cast<std::uint32_t>(queue - queues.begin());
    job.turn = static_cast<std::uint32_t>(queue->jobs.size());
    queue->jobs.push_back(index);
    std::fill(job_of.begin() + job.first, job_of.begin() + job.end, index);
    jobs.push_back(job);
    return index;
}

void Plan::add_ring_jobs() {
    feeds.resize(rings.size());
    for (std::uint32_t feed = 0; feed < feeds.size(); ++feed) {
        for (TaskIndex i = schedule.lists[feed].first; i < schedule.lists[feed].end; ++i)
            feeds[feed].push_back(add_job({.first = i, .end = i + 1, .feed = feed}, task(i).engine));
    }
}

void Plan::add_managed_jobs() {
    const MappedInference& inference = schedule.inference;
    std::vector<UseIndex> triggers(inference.work_items.size(), none);
    for (UseIndex use = 0; management() == Management::partial && use < uses.size(); ++use) {
        std::uint32_t item = inference.barriers[use].first_item;
        for (std::uint32_t n = 0; n < inference.barriers[use].item_count; ++n) {
            if (item >= inference.bootstrap_items) triggers[item] = std::min(triggers[item], use);
            item = inference.work_items[item].next;
        }
    }

    std::vector<JobIndex>& items = feeds.emplace_back(triggers.size(), none);
    for (const TaskList& list : schedule.lists) {
        if (list.first == list.end) continue;
        Job job{.first = list.first, .end = list.end, .enqueue_dma = list.enqueue_dma.value_or(none)};
        if (list.work_item) {
            job.feed = 0;
            job.trigger = triggers[*list.work_item];
            job.is_orphan = job.trigger == none && *list.work_item >= inference.bootstrap_items;
        }
        const JobIndex index = add_job(job, task(list.first).engine);
        if (list.work_item) items[*list.work_item] = index;
    }
    std::erase(items, none);
}

UseIndex Plan::earlier(UseIndex use, std::uint32_t turns) const {
    const Use& later = uses[use];
    return later.turn < turns ? none : uses_of.at(later.physical)[later.turn - turns];
}

std::string Plan::name_of(UseIndex use) const {
    const Use& named = uses[use];
    return named.virtual_barrier == no_barrier
               ? fmt::format("use {} of physical barrier {}", named.turn, named.physical)
               : fmt::format("virtual barrier {} (physical {})", named.virtual_barrier, named.physical);
}

}  // namespace vpu::checking
