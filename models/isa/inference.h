#pragma once

#include <string_view>
#include <vector>

#include "models/isa/rings.h"
#include "models/isa/shave_descriptor.h"

namespace vpu {

enum class Management : std::uint8_t { runtime, partial, full };

std::string_view name(Management management);

constexpr std::uint32_t no_barrier = 0xFFFF'FFFF;

/// One use of a physical barrier.
struct VirtualBarrier {
    int physical = 0;
    int producers = 0, consumers = 0;
    std::uint32_t next_use = no_barrier;  ///< the virtual barrier that follows on the same physical one
    std::uint32_t first_item = 0, item_count = 0;  ///< the work items that its consumption lets out
};

/// The head of a list, for the firmware to put into a work FIFO.
struct WorkItem {
    EngineKind kind = EngineKind::dma;
    int unit = 0;  ///< tile or DMA port
    int lane = 0;  ///< SHAVE FIFO or DMA channel
    Address pointer = 0;
    std::uint32_t next = 0;  ///< the next item of the same barrier
};

/// Descriptors that lie side by side in DDR.
struct DescriptorArray {
    Address address = 0;
    std::size_t count = 0;
    std::size_t element_bytes = 0;
    Bytes content;

    [[nodiscard]] Address address_of(std::size_t index) const { return address + index * element_bytes; }
    Bytes operator[](std::size_t index) const {
        return content.subspan(index * element_bytes, element_bytes);
    }
};

/// One of the lists that the runtime feeds, with what it reads from each descriptor to do so.
struct FeedList {
    struct Task {
        FeedGate gate;
        int unit = 0;              ///< tile or DMA port
        std::uint32_t parent = 0;  ///< index of the invariant or range
    };

    EngineKind kind = EngineKind::dma;
    DescriptorArray descriptors, parent_descriptors;
    Ring ring, parent_ring;
    int lane = 0;            ///< DMA channel
    bool is_linked = false;  ///< so one write lets the engine go on through all tasks that are ready
    std::vector<Task> tasks;
};

/// What the entry address leads to. Every index in it has been checked.
struct MappedInference {
    Management management = Management::runtime;
    std::vector<VirtualBarrier> barriers;  ///< under full management only labels: DMAs write the real counts
    std::vector<std::uint32_t> initial_barriers;  ///< the first use of each physical barrier
    std::uint32_t final_barrier = no_barrier;

    // Workload management.
    std::vector<WorkItem> work_items;
    std::size_t bootstrap_items = 0;  ///< the first so many are enqueued at the start

    // Runtime management.
    std::vector<FeedList> feed_lists;
};

MappedInference read_inference(Platform platform, Address entry, int tiles, const DdrReader& read);

/// The counts of one use of a barrier, as its FIFO holds them.
struct BarrierCounts {
    int producers = 0, consumers = 0;
    bool is_final = false;
};

}  // namespace vpu
