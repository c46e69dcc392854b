#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace vpu {

/// What went out of range among the values that a task wrote.
struct ValueCounts {
    std::int64_t written = 0;
    std::int64_t overflowed = 0;  ///< floats whose magnitude was too large for fp16
    std::int64_t saturated = 0;  ///< integers that were cut at the end of their range; a ReLU's zeros are not
    float largest_f16 = 0;       ///< the largest magnitude among the floats that became fp16, before rounding

    /// Passes over a NaN.
    void note_f16(float value) { largest_f16 = std::max(largest_f16, std::abs(value)); }

    ValueCounts& operator+=(const ValueCounts& other) {
        written += other.written;
        overflowed += other.overflowed;
        saturated += other.saturated;
        note_f16(other.largest_f16);
        return *this;
    }
};

}  // namespace vpu
