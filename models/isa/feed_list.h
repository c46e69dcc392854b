#pragma once

#include <vector>

#include "models/isa/inference.h"
#include "models/isa/rings.h"

namespace vpu {

/// 3720: one of the lists that the runtime feeds, with what it reads from each descriptor to do so.
struct FeedList {
    struct Task {
        FeedGate gate;
        int unit = 0;              ///< tile or DMA port
        std::uint32_t parent = 0;  ///< index of the invariant or range
    };

    EngineKind kind = EngineKind::dma;
    DescriptorArray descriptors, parent_descriptors;
    Ring ring, parent_ring;
    std::vector<Task> tasks;
};

/// DMA 0, DMA 1, variants and invocations. Refuses indices out of range, and a DMA list that loops.
std::array<FeedList, 4> read_feed_lists(const MappedInference& inference, int tiles);

}  // namespace vpu
