#pragma once

#include <optional>

#include "sim/analysis/value_summary.h"
#include "sim/input/tensor.h"

namespace vpu {

constexpr double default_tolerance = 0.01;

/// Another shape is an infinite error. Booleans get no tolerance, nor do integers of 32 bits or more, which
/// are indices or counts.
OutputError output_error(const Tensor& output, const Tensor& expected, double tolerance);

/// A part of an output may be off by so many times the tolerance of the whole.
constexpr double part_tolerance_factor = 3;

/// The elements at one index of one axis.
struct WrongChannel {
    std::size_t axis = 0, index = 0;
    double relative_l2 = 0;
};

/// The worst of the channels that rounding cannot explain. A tensor does not say which axis holds its
/// channels, so each is tried. docs/how-to/tensors.md has the rules.
std::optional<WrongChannel> find_wrong_channel(const Tensor& output, const Tensor& expected,
                                               double tolerance);

}  // namespace vpu
