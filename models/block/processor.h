#pragma once

#include <algorithm>

#include "models/block/clock.h"

namespace vpu {

/// A core that several threads of firmware share. Urgent work interrupts background work; within each kind,
/// the threads are served in the order in which they ask.
class Processor : public virtual sc_core::sc_interface {
public:
    void work_for(Picoseconds duration) {
        accepted_ += duration;
        if (background_until_ > now()) {
            background_until_ += duration;
            interrupted_for_ += duration;
        }
        urgent_until_ = std::max(urgent_until_, now()) + duration;
        sleep_until(urgent_until_);
    }

    void work_in_background_for(Picoseconds duration) {
        if (duration == 0) return;
        accepted_ += duration;
        background_until_ = std::max({background_until_, urgent_until_, now()}) + duration;
        const Picoseconds uninterrupted_end = background_until_ - interrupted_for_;
        while (now() < uninterrupted_end + interrupted_for_)
            sleep_until(uninterrupted_end + interrupted_for_);
    }

    /// For how long it has worked so far.
    [[nodiscard]] Picoseconds busy_time() const {
        return accepted_ - (std::max({urgent_until_, background_until_, now()}) - now());
    }

private:
    Picoseconds accepted_ = 0;  ///< all work, done or not
    Picoseconds urgent_until_ = 0, background_until_ = 0;
    Picoseconds interrupted_for_ = 0;  ///< in all
};

}  // namespace vpu
