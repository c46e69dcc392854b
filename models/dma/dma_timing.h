#pragma once

#include <algorithm>
#include <array>
#include <deque>

#include "models/dma/dma_parameters.h"
#include "models/isa/dma_descriptor.h"

namespace vpu {

/// What a transfer asks of its channel and of the memories.
struct DmaCost {
    Picoseconds stream = 0;                           ///< the channel's time, if the memories keep up
    Picoseconds stride_penalty = 0;                   ///< the part of that which short runs cause
    Picoseconds latency = 0;                          ///< after the last byte; the channel is free by then
    std::uint64_t read_bytes = 0, written_bytes = 0;  ///< as the memories see them
    bool reads_ddr = false;
};

DmaCost dma_cost(const DmaDescriptor& dma, const DmaParameters& parameters, double fabric_mhz);

/// A share of a transfer that goes to the memories at once.
struct DmaSlice {
    std::uint32_t read_bytes = 0, written_bytes = 0;

    [[nodiscard]] std::uint64_t bytes() const { return std::max(read_bytes, written_bytes); }
};

/// Paces a channel: it issues slices at its own rate, but never has more than its window under way.
class DmaPacer {
public:
    explicit DmaPacer(const DmaParameters& parameters);

    void begin(Picoseconds start, const DmaCost& cost);

    [[nodiscard]] bool has_slice() const { return slices_left_ > 0; }
    [[nodiscard]] const DmaSlice& slice() const { return slice_; }

    /// When the slice is due or, if none is left, when the channel is free.
    [[nodiscard]] Picoseconds time() const { return time_; }

    /// Goes on to the next slice, given when the memories will have completed this one.
    void advance(Picoseconds done);

    [[nodiscard]] Picoseconds end() const { return std::max(time_, done_) + latency_; }

private:
    /// Deals out a total in shares that differ by 1 at most.
    struct Shares {
        std::uint64_t each = 0, left_over = 0, count = 1, owed = 0;

        static Shares of(std::uint64_t total, std::uint64_t count) {
            return {total / count, total % count, count};
        }
        std::uint64_t next(std::uint64_t shares);
    };

    struct Pending {
        Picoseconds done = 0;
        std::uint64_t bytes = 0;
    };

    [[nodiscard]] bool may_join_slices() const;
    void cut_slice();

    std::uint64_t window_bytes_;
    std::uint64_t slice_bytes_;
    std::uint64_t spare_slices_;  ///< that the window holds beside a pair
    std::deque<Pending> pending_;
    std::uint64_t pending_bytes_ = 0;

    std::uint64_t slices_left_ = 0, slices_joined_ = 1;
    Shares read_, written_, streamed_;
    DmaSlice slice_;
    Picoseconds time_ = 0, done_ = 0, latency_ = 0;
    bool reads_ddr_ = false;
    /// The shortest that any slice has taken, without and with a read of DDR.
    std::array<Picoseconds, 2> round_trips_{max_simulated_time, max_simulated_time};
};

}  // namespace vpu
