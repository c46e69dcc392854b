#pragma once

#include <cmath>

namespace vpu::kernels {

inline double logistic(double x) { return 1 / (1 + std::exp(-x)); }

}  // namespace vpu::kernels
