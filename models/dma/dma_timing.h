#pragma once

#include <deque>
#include <functional>

#include "models/dma/dma_parameters.h"
#include "models/isa/dma_descriptor.h"

namespace vpu {

/// What a transfer asks of its channel and of the memories.
struct DmaCost {
    Picoseconds stream = 0;                           ///< the channel's time, if the memories keep up
    Picoseconds stride_penalty = 0;                   ///< the part of that which short runs cause
    Picoseconds latency = 0;                          ///< after the last byte; the channel is free by then
    std::uint64_t read_bytes = 0, written_bytes = 0;  ///< as the memories see them
};

DmaCost dma_cost(const DmaDescriptor& dma, const DmaParameters& parameters, double fabric_mhz);

/// A share of a transfer that goes to the memories at once.
struct DmaSlice {
    std::uint64_t read_before = 0, written_before = 0;
    std::uint32_t read_bytes = 0, written_bytes = 0;
};

/// Paces a channel: it issues slices at its own rate, but never has more than its window under way.
class DmaPacer {
public:
    /// Issues a slice at the given time, and says when the memories will have completed it.
    using Issue = std::function<Picoseconds(Picoseconds time, const DmaSlice& slice)>;

    struct Times {
        Picoseconds channel_free = 0;
        Picoseconds end = 0;
    };

    explicit DmaPacer(const DmaParameters& parameters);

    Times stream(Picoseconds start, const DmaCost& cost, const Issue& issue);

private:
    struct Pending {
        Picoseconds done = 0;
        std::uint64_t bytes = 0;
    };

    std::uint64_t window_bytes_;
    std::uint64_t slice_bytes_;
    std::deque<Pending> pending_;
    std::uint64_t pending_bytes_ = 0;
};

}  // namespace vpu
