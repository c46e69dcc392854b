#pragma once

#include "sim/analysis/value_summary.h"
#include "sim/input/tensor.h"

namespace vpu {

constexpr double default_tolerance = 0.01;

/// Another shape is an infinite error. Booleans get no tolerance, nor do integers of 32 bits or more, which
/// are indices or counts.
OutputError output_error(const Tensor& output, const Tensor& expected, double tolerance);

}  // namespace vpu
