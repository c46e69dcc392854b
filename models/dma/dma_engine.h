#pragma once

#include <deque>
#include <optional>

#include "models/block/stepper.h"
#include "models/block/time_scales.h"
#include "models/dma/dma_timing.h"
#include "models/fabric/fabric.h"

namespace vpu {

/// A DMA port, as its link agents see it.
struct DmaIf : virtual sc_core::sc_interface {
    /// When a transfer had the channel, when it will end, and what limited it.
    struct Outcome {
        Picoseconds stream_start = 0, stream_end = 0, end = 0;
        Picoseconds stride_penalty = 0;
        std::string_view bound;
    };

    /// Blocks the caller until the channel has issued the whole transfer, through the caller's `fabric`. The
    /// firmware's transfers have no `origin`.
    virtual Outcome stream(int lane, const DmaDescriptor& dma, Fabric& fabric, Address origin) = 0;
};

/// A DMA port. Link agents queue for its channels, each of which streams one transfer at a time.
class DmaEngine : public Block, public DmaIf, public Scalable {
public:
    DmaEngine(const sc_core::sc_module_name& name, const DmaParameters& parameters, double fabric_mhz);

    Outcome stream(int lane, const DmaDescriptor& dma, Fabric& fabric, Address origin) override;

    /// For how long the channel of this lane has streamed so far.
    [[nodiscard]] virtual Picoseconds busy_time(int lane) const;

private:
    struct Channel {
        explicit Channel(const DmaParameters& parameters) : pacer(parameters) {}

        DmaPacer pacer;
        Stepper stepper;
        // Agents are served in the order in which they came.
        std::uint64_t next_ticket = 0, serving = 0;
        sc_core::sc_event freed;
        Picoseconds streamed = 0;  ///< by the transfers that have left it
        std::optional<Picoseconds> taken_at;
    };

    const DmaParameters& parameters_;
    double fabric_mhz_;
    std::deque<Channel> channels_;
};

}  // namespace vpu
