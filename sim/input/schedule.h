#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/isa/inference.h"
#include "models/timeline/events.h"
#include "sim/input/blob/blob.h"

namespace vpu {

/// A place in `Schedule::tasks`.
using TaskIndex = std::uint32_t;

/// Where a descriptor lies in CMX while its task runs, and the DMA that brings it there.
struct DescriptorSlot {
    Address address = 0;  ///< 0 for a descriptor that stays in DDR
    std::uint32_t bytes = 0;
    std::optional<TaskIndex> fetch;  ///< empty where the runtime feeds it
};

struct ScheduledTask {
    /// Engine, origin, barriers and work, without times. Where two SHAVEs share a FIFO the lane is 0.
    TaskEvent event;
    DescriptorSlot own, parent;  ///< the parent is the invariant or the range
};

/// Tasks that are linked to one another, and what hands the first to its engine. Under runtime management
/// nothing does: each of the `feed_lists` is one, in their order.
struct TaskList {
    TaskIndex first = 0, end = 0;
    std::optional<std::uint32_t> work_item;
    std::optional<TaskIndex> enqueue_dma;
};

struct BarrierWrite {
    TaskIndex dma = 0;
    int barrier = 0;
    BarrierCounts counts;
};

/// A blob's tasks as they are meant to run, found by following its links without simulating.
struct Schedule {
    MappedInference inference;
    std::vector<ScheduledTask> tasks;
    std::vector<TaskList> lists;  ///< those of one queue are in the order in which it gets them
    std::vector<BarrierWrite> barrier_writes;
    std::vector<std::string>
        broken_links;  ///< a sentence for each pointer to a descriptor that nothing fetches
};

/// Refuses descriptors that cannot be decoded and lists that loop.
Schedule read_schedule(const Blob& blob);

}  // namespace vpu
