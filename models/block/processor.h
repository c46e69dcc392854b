#pragma once

#include <algorithm>

#include "models/block/clock.h"

namespace vpu {

/// A core that several threads of firmware share. It serves them in the order in which they ask.
class Processor {
public:
    /// Blocks until the core has done what was asked before, and then this.
    void work_for(Picoseconds duration) {
        busy_until_ = std::max(busy_until_, now()) + duration;
        sleep_until(busy_until_);
    }

private:
    Picoseconds busy_until_ = 0;
};

}  // namespace vpu
