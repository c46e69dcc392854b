#pragma once

#include <functional>

#include "models/block/clock.h"

namespace vpu {

/// Takes the many small steps of a transfer. Nothing else can happen before the kernel's next event, so until
/// then one thread can run ahead and take the steps of all transfers in the order of their times.
class Stepper {
public:
    /// Does what is due at `time`, which may lie ahead of now, and moves that on. Says whether steps are
    /// left.
    using Step = std::function<bool(Picoseconds& time)>;

    /// Only where every memory counts from the delay that an access comes with, and never waits. Until this
    /// is called, each step is an event.
    static void allow_running_ahead() { may_run_ahead_ = true; }

    /// Blocks until the time that the last step leaves.
    void run(Picoseconds first_time, const Step& step);

private:
    void queue_up();
    void take_due_steps();

    static inline bool may_run_ahead_ = false;

    const Step* step_ = nullptr;  ///< null after the last one
    Picoseconds time_ = 0;
    sc_core::sc_event turn_;
};

}  // namespace vpu
