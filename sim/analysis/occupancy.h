#pragma once

#include <initializer_list>
#include <vector>

#include "models/timeline/events.h"

namespace vpu {

/// How many engines of some kinds were busy, over time.
class Occupancy {
public:
    Occupancy(const Timeline& timeline, std::initializer_list<EngineKind> kinds);

    /// Their busy time in the span, summed over engines.
    [[nodiscard]] Picoseconds busy(Picoseconds from, Picoseconds to) const {
        return at(to).busy - at(from).busy;
    }

    /// The part of the span in which all of them were idle.
    [[nodiscard]] Picoseconds idle(Picoseconds from, Picoseconds to) const {
        return at(to).idle - at(from).idle;
    }

private:
    /// Both sums count from time 0.
    struct Point {
        Picoseconds time = 0, busy = 0, idle = 0;
        int engines = 0;  ///< busy from here on

        [[nodiscard]] Point moved_to(Picoseconds later) const;
    };

    [[nodiscard]] Point at(Picoseconds time) const;

    std::vector<Point> points_;
};

}  // namespace vpu
