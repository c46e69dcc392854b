#pragma once

#include <array>

#include "models/npu/npu_parameters.h"
#include "sim/analysis/hazards/happens_before.h"
#include "sim/input/schedule.h"

namespace vpu::checking {

/// A place in `Plan::uses`. Unless DMAs program the barriers, it is the virtual barrier's number.
using UseIndex = std::uint32_t;
using JobIndex = std::uint32_t;

/// One use of a physical barrier, with the counts that the hardware gets.
struct Use {
    int physical = 0;
    std::uint32_t turn = 0;  ///< among the uses of its physical barrier
    std::uint32_t virtual_barrier = no_barrier;
    BarrierCounts counts;
    TaskIndex writer = none;  ///< the DMA that programs it
};

/// What one enqueue hands to an engine: a list, or from a ring a single task.
struct Job {
    TaskIndex first = 0, end = 0;
    std::uint32_t queue = 0;
    std::uint32_t turn = 0;  ///< among the jobs of its queue
    TaskIndex enqueue_dma = none;
    UseIndex trigger = none;  ///< the firmware enqueues it when this is consumed
    bool is_orphan = false;   ///< nothing ever enqueues it
    std::uint32_t feed = none;
};

/// A work FIFO.
struct Queue {
    Engine engine;
    int readers = 1;
    std::uint32_t depth = 0;
    std::vector<JobIndex> jobs;
};

/// A schedule arranged by who waits for whom.
struct Plan {
    Plan(const Blob& checked, const Schedule& tasks, const NpuParameters& chip);

    const Blob& blob;
    const Schedule& schedule;
    const NpuParameters& parameters;

    std::vector<Use> uses;
    std::array<std::vector<UseIndex>, BarrierMask::capacity> uses_of;
    std::vector<Job> jobs;
    std::vector<JobIndex> job_of;  ///< for each task
    std::vector<Queue> queues;
    /// Sequences of jobs that the firmware enqueues in order: the work items, or each ring's list.
    std::vector<std::vector<JobIndex>> feeds;
    const std::vector<FeedList>& rings;  ///< under runtime management, one for each of `feeds`

    [[nodiscard]] Management management() const { return schedule.inference.management; }
    [[nodiscard]] const TaskEvent& task(TaskIndex index) const { return schedule.tasks[index].event; }
    [[nodiscard]] TaskIndex task_count() const { return static_cast<TaskIndex>(schedule.tasks.size()); }
    [[nodiscard]] const DmaWork* dma(TaskIndex index) const {
        return std::get_if<DmaWork>(&task(index).work);
    }

    /// The use of the same physical barrier so many turns before, or `none`.
    [[nodiscard]] UseIndex earlier(UseIndex use, std::uint32_t turns = 1) const;

    /// As in `virtual barrier 7 (physical 3)`.
    [[nodiscard]] std::string name_of(UseIndex use) const;

private:
    void add_use(Use use);
    void add_written_uses();
    JobIndex add_job(Job job, Engine engine);
    void add_ring_jobs();
    void add_managed_jobs();
};

}  // namespace vpu::checking
