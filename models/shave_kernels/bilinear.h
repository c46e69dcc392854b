#pragma once

#include <cmath>

#include "models/shave_kernels/array.h"

namespace vpu::kernels {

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

}  // namespace vpu::kernels
