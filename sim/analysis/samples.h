#pragma once

#include <algorithm>
#include <vector>

#include "models/support/units.h"

namespace vpu {

/// A value holds until the next sample.
struct Sample {
    Picoseconds time = 0;
    double value = 0;

    bool operator==(const Sample&) const = default;
};

/// Call it in order of time. The series starts at time 0, and keeps the last value of an instant if it is
/// new.
inline void add_sample(std::vector<Sample>& samples, Picoseconds time, double value) {
    time = std::max<Picoseconds>(time, 0);
    if (samples.empty()) samples.emplace_back();
    if (samples.back().time == time) samples.pop_back();
    if (samples.empty() || samples.back().value != value) samples.push_back({time, value});
}

}  // namespace vpu
