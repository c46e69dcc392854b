#pragma once

#include "sim/analysis/value_summary.h"
#include "sim/tensors/tensor.h"

namespace vpu {

constexpr double default_tolerance = 0.01;

/// The two must have as many elements. Integers of 32 bits or more are indices or counts, and get no
/// tolerance.
OutputError output_error(const Tensor& output, const Tensor& expected, double tolerance);

}  // namespace vpu
