#pragma once

#include <string_view>

#include "models/custom_operators/custom_operator.h"
#include "models/memory/cmx_banks.h"
#include "models/shave/shave_parameters.h"
#include "models/timeline/events.h"

namespace vpu {

/// The time of one invocation, in SHAVE cycles.
struct ShaveCost {
    double cycles = 0;        ///< with warm caches
    double cold_cycles = 0;   ///< added the first time that a core runs the kernel
    bool is_default = false;  ///< nobody has measured this kernel on such tensors
    std::string_view bound;   ///< the largest part of `cycles`; its text lasts for good
    CmxUse cmx;
    double ddr_bytes = 0;
};

/// `call` must have been through `identify`, unless it is a cache operation. `cores` are all the SHAVEs of
/// its inference.
ShaveCost shave_cost(Platform platform, const ShaveCall& call, const DdrReader& read,
                     const ShaveParameters& parameters, int cores);

/// A user's formula stands for the kernel's loops; entering it and filling the caches cost what they always
/// do.
ShaveCost custom_kernel_cost(double formula_cycles, const ShaveParameters& parameters);

/// Likewise for a kernel in the DSL, whose loops the speed-up has already shortened.
ShaveCost dsl_kernel_cost(Platform platform, const custom::DslCost& cost, const ShaveParameters& parameters);

}  // namespace vpu
