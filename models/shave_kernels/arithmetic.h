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

inline double logistic(double x) { return 1 / (1 + std::exp(-x)); }

/// Interpolates a planar image, which is surrounded by zeros.
inline double bilinear_sample(const Array& image, double x, double y, std::int64_t channel,
                              std::int64_t batch) {
    double sum = 0;
    for (const std::int64_t row : {whole_part(std::floor(y)), whole_part(std::floor(y) + 1)}) {
        for (const std::int64_t column : {whole_part(std::floor(x)), whole_part(std::floor(x) + 1)}) {
            if (row < 0 || row >= image.shape[1] || column < 0 || column >= image.shape[0]) continue;
            sum += (1 - std::abs(y - row)) * (1 - std::abs(x - column)) *
                   image.at({column, row, channel, batch});
        }
    }
    return sum;
}

/// Of the sample at that distance, in Keys's cubic interpolation with the coefficient `a`.
inline double cubic_weight(double distance, double a) {
    const double d = std::abs(distance);
    return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (((d - 5) * d + 8) * d - 4);
}

inline double total(Values group) { return std::accumulate(group.begin(), group.end(), 0.0); }

inline double sum_of_squares(Values group) {
    return std::inner_product(group.begin(), group.end(), group.begin(), 0.0);
}

}  // namespace vpu::kernels
