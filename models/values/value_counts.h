#pragma once

#include <cstdint>

namespace vpu {

/// What went out of range among the values that a task wrote.
struct ValueCounts {
    std::int64_t written = 0;
    std::int64_t overflowed = 0;  ///< floats whose magnitude was too large for fp16
    std::int64_t saturated = 0;  ///< integers that were cut at the end of their range; a ReLU's zeros are not

    ValueCounts& operator+=(const ValueCounts& other) {
        written += other.written;
        overflowed += other.overflowed;
        saturated += other.saturated;
        return *this;
    }
};

}  // namespace vpu
