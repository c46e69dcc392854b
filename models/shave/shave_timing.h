#pragma once

#include <string_view>

#include "models/shave/shave_parameters.h"
#include "models/timeline/events.h"

namespace vpu {

/// The time of one invocation, in SHAVE cycles.
struct ShaveCost {
    double cycles = 0;        ///< with warm caches
    double cold_cycles = 0;   ///< added the first time that a core runs the kernel
    bool is_default = false;  ///< the kernel is unknown, or has no cost of its own
    std::string_view bound;   ///< the largest part of `cycles`; points to a literal
};

/// `call` must have been through `identify`, unless it is a cache operation.
ShaveCost shave_cost(Platform platform, const ShaveCall& call, const ShaveParameters& parameters);

/// A user's formula stands for the kernel's loops; entering it and filling the caches cost what they always
/// do.
ShaveCost custom_kernel_cost(double formula_cycles, const ShaveParameters& parameters);

}  // namespace vpu
