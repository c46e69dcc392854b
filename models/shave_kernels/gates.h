#pragma once

#include <cmath>
#include <numeric>

#include "models/shave_kernels/array.h"
#include "models/support/error.h"

namespace vpu::kernels {

/// The element of gate `gate` that goes with `index`; a row holds the gates one after another.
inline double gate_at(const Array& gates, Index index, std::int64_t gate, std::int64_t width) {
    index[0] += gate * width;
    return gates.at(index);
}

/// Of two rows, each given by the index of its first element.
inline double row_product(const Array& a, const Index& in_a, const Array& b, const Index& in_b) {
    if (a.shape[0] != b.shape[0]) refuse("a row of {} meets {} weights", a.shape[0], b.shape[0]);
    const double* first = &a.values[a.position(in_a)];
    return std::inner_product(first, first + a.shape[0], &b.values[b.position(in_b)], 0.0);
}

}  // namespace vpu::kernels
