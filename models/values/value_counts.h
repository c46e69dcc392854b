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
    float highest_f16 = 0;       ///< the same among the positive ones
    bool coarse_softmax = false;  ///< the best score of a row was so far from zero that fp16 has no fraction

    /// Passes over a NaN.
    void note_f16(float value) {
        largest_f16 = std::max(largest_f16, std::abs(value));
        highest_f16 = std::max(highest_f16, value);
    }

    ValueCounts& operator+=(const ValueCounts& other) {
        written += other.written;
        overflowed += other.overflowed;
        saturated += other.saturated;
        note_f16(-other.largest_f16);
        note_f16(other.highest_f16);
        coarse_softmax |= other.coarse_softmax;
        return *this;
    }
};

}  // namespace vpu
