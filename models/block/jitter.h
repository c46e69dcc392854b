#pragma once

#include <cstdint>
#include <random>

#include "models/support/units.h"

namespace vpu {

/// Stretches or shrinks durations at random, so that tasks meet in other orders.
class Jitter {
public:
    /// Leaves durations as they are.
    Jitter() : Jitter(0, 0) {}

    /// A duration is multiplied or divided by up to `1 + spread`.
    Jitter(std::uint64_t seed, double spread) : random_(seed), spread_(spread) {}

    Picoseconds operator()(Picoseconds duration) {
        if (spread_ == 0) return duration;
        // The standard fixes the engine's output but not a distribution's, so the scaling is done here.
        const auto bits = random_();
        const double factor =
            1 + spread_ * static_cast<double>(bits >> 1) / static_cast<double>(random_.max() >> 1);
        return rounded(static_cast<double>(duration) * (bits % 2 == 0 ? factor : 1 / factor));
    }

private:
    std::mt19937_64 random_;
    double spread_;
};

}  // namespace vpu
