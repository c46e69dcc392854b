#pragma once

#include <functional>

#include "models/block/clock.h"

namespace vpu {

/// Takes the many small steps of a transfer without an event for each. Nothing else can happen before the
/// kernel's next event, so until then one thread takes the steps of all transfers, in the order of their
/// times. It runs ahead by at most TLM's global quantum, which is zero unless a platform sets it.
class Stepper {
public:
    /// Does what is due at `time`, which may lie ahead of now, and moves that on. Says whether steps are
    /// left.
    using Step = std::function<bool(Picoseconds& time)>;

    /// Blocks until the time that the last step leaves.
    void run(Picoseconds first_time, const Step& step);

private:
    void queue_up();
    void take_due_steps();

    const Step* step_ = nullptr;  ///< null after the last one
    Picoseconds time_ = 0;
    sc_core::sc_event turn_;
};

}  // namespace vpu
