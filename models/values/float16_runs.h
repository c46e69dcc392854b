#pragma once

#include <span>

#include "models/values/value_counts.h"

// The conversions of float16.h for many values at once, with the host's vector instructions. `Real` is
// `float` or `double`, and nothing in memory needs to be aligned.

namespace vpu {

template <typename Real>
void widen_f16(const std::uint8_t* from, std::span<Real> to);

/// `from` holds `count` of `Real`. A double is first rounded to a float. Of the counts, it gives the largest
/// and the highest.
template <typename Real>
ValueCounts narrow_to_f16(const void* from, std::size_t count, std::uint8_t* to);

}  // namespace vpu
