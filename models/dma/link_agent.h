#pragma once

#include <deque>

#include "models/block/delay_line.h"
#include "models/block/memo.h"
#include "models/dma/dma_engine.h"
#include "models/fabric/list_engine.h"

namespace vpu {

/// A link agent, as the runtime that feeds its ring sees it.
struct RingReaderIf : virtual sc_core::sc_interface {
    [[nodiscard]] virtual Engine id() const = 0;

    /// Lets it read one more descriptor.
    virtual void allow_next(const Release& cause) = 0;
    /// Says whom to tell whenever it has ended all that it was allowed to read, and its list goes on.
    virtual void on_running_dry(std::function<void(const Release&)> tell) = 0;
};

/// Owns one linked list of DMA descriptors. It reads each from memory, waits for its barriers and queues for
/// the engine's channel. Transfers may overlap, and end in order.
class LinkAgent : public ListEngine, public RingReaderIf {
public:
    sc_core::sc_port<DmaIf> engine{"engine"};

    LinkAgent(const sc_core::sc_module_name& name, Engine id, const DmaParameters& parameters,
              Context& context);

    [[nodiscard]] Engine id() const override { return id_; }
    void allow_next(const Release& cause) override;
    void on_running_dry(std::function<void(const Release&)> tell) override { tell_dry_ = std::move(tell); }

    /// Adds a line if the agent stands at a ring slot that was never fed.
    void describe_wait(std::vector<std::string>& lines) const;

private:
    struct Transfer {
        TaskEvent task;
        Address slot = 0;  ///< where the descriptor lies in a ring, if it does
        Picoseconds end = 0;
    };

    struct Known {
        Shared<DmaDescriptor> descriptor;
        std::uint64_t accesses = 0;
        DmaRole role = DmaRole::data;
    };

    Address run_task(Address pointer) override;
    Transfer read_descriptor(Address pointer);
    Known decode(Bytes record, Address origin);
    void retire_transfers();

    const DmaParameters& parameters_;
    Memo<Known> known_;
    std::deque<Release> allowed_;
    sc_core::sc_event was_allowed_;
    Address unfed_slot_ = 0;
    std::function<void(const Release&)> tell_dry_;

    Picoseconds next_read_from_ = 0;
    DelayLine<Transfer> in_flight_;
    sc_core::sc_event retired_;
    Release last_retired_;
};

}  // namespace vpu
