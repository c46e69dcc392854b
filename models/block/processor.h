#pragma once

#include <algorithm>

#include "models/block/clock.h"

namespace vpu {

/// A core that several threads of firmware share. Urgent work interrupts background work; within each kind,
/// the threads are served in the order in which they ask.
class Processor {
public:
    void work_for(Picoseconds duration) {
        if (background_until_ > now()) {
            background_until_ += duration;
            interrupted_for_ += duration;
        }
        urgent_until_ = std::max(urgent_until_, now()) + duration;
        sleep_until(urgent_until_);
    }

    void work_in_background_for(Picoseconds duration) {
        if (duration == 0) return;
        background_until_ = std::max({background_until_, urgent_until_, now()}) + duration;
        const Picoseconds uninterrupted_end = background_until_ - interrupted_for_;
        while (now() < uninterrupted_end + interrupted_for_)
            sleep_until(uninterrupted_end + interrupted_for_);
    }

private:
    Picoseconds urgent_until_ = 0, background_until_ = 0;
    Picoseconds interrupted_for_ = 0;  ///< in all
};

}  // namespace vpu
