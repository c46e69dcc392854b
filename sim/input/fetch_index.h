#pragma once

#include <unordered_map>

#include "sim/input/schedule.h"

namespace vpu {

/// Tells which fetch DMA is meant to bring a descriptor into one tile. Slots are reused, so the nth task that
/// uses a slot belongs to the nth fetch that fills it.
class FetchIndex {
public:
    struct Found {
        std::size_t position = 0;  ///< among this tile's fetches
        TaskIndex dma = 0;
        Address origin = 0;
    };

    /// In the order in which they run.
    void add(TaskIndex dma, const DmaDescriptor& descriptor);

    std::optional<Found> next_use(Address offset, std::size_t bytes);

    /// An invariant or a range is fetched beside its tasks.
    [[nodiscard]] std::optional<Found> parent_of(const Found& task, Address offset, std::size_t bytes) const;

private:
    struct Fetch {
        TaskIndex dma = 0;
        Address source = 0, offset = 0, end = 0;
    };

    [[nodiscard]] std::optional<Found> inside(std::size_t position, Address offset, std::size_t bytes) const;

    std::vector<Fetch> fetches_;
    std::unordered_map<Address, std::size_t> next_position_;
};

}  // namespace vpu
