#pragma once

#include <deque>

#include "models/dma/dma_engine.h"

namespace vpu {

/// Owns one linked list of DMA descriptors. It reads each from memory, waits for its barriers and queues for
/// the engine's channel. Transfers may overlap, and end in order.
class LinkAgent : public Block {
public:
    LinkAgent(const sc_core::sc_module_name& name, Engine id, const DmaParameters& parameters,
              DmaEngine& engine, const Fabric& fabric);

    [[nodiscard]] Engine id() const { return id_; }

    /// The runtime lets the agent read one more descriptor from its ring.
    void allow_next(const Release& cause);

    /// Adds a line if the agent stands at a ring slot that was never fed.
    void describe_wait(std::vector<std::string>& lines) const;

private:
    struct Transfer {
        TaskEvent task;
        Address slot = 0;  ///< where the descriptor lies in a ring, if it does
        Picoseconds end = 0;
    };

    void walk_lists();
    Address start_transfer(Address pointer, Release& free_since);
    Transfer read_descriptor(Address pointer, Release& release);
    void retire_transfers();

    Engine id_;
    const DmaParameters& parameters_;
    DmaEngine& engine_;
    const Fabric& fabric_;

    std::deque<Release> allowed_;
    sc_core::sc_event was_allowed_;
    Address unfed_slot_ = 0;

    Picoseconds next_read_from_ = 0;
    std::deque<Transfer> in_flight_;
    sc_core::sc_event issued_, retired_;
    Release last_retired_;
};

}  // namespace vpu
