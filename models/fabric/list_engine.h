#pragma once

#include "models/block/time_scales.h"
#include "models/fabric/fabric.h"

namespace vpu {

/// The base of a DPU, a SHAVE and a DMA's link agent, and of a block that takes the place of one.
class ListEngine : public Block, public Scalable {
public:
    sc_core::sc_port<WorkIf> input{"input"};
    Fabric fabric;

protected:
    ListEngine(const sc_core::sc_module_name& name, Engine id, Context& context)
        : Block(name), fabric{context}, id_(id) {}

    /// The body of the engine's thread: takes list after list from `input`, and runs their tasks.
    [[noreturn]] void walk_lists() {
        for (;;) {
            const auto [head, enqueued] = input->pop(free_since_);
            free_since_.keep_later(enqueued);
            enqueued_at_ = enqueued.time;
            for (Address pointer = head; pointer != 0;) pointer = run_task(pointer);
            fabric.journal.close_list();
        }
    }

    /// Blocks until the engine is free for the next task, and gives the pointer to that, or 0.
    virtual Address run_task(Address pointer) = 0;

    Engine id_;
    Release free_since_;           ///< what lets the next task start, barriers aside
    Picoseconds enqueued_at_ = 0;  ///< of the present list
};

}  // namespace vpu
