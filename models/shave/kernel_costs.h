#pragma once

#include <string_view>

#include "models/shave/kernel_work.h"
#include "models/shave/shave_parameters.h"

namespace vpu {

/// A line of configs/shave/costs-*.txt, or an estimate from families.txt. Times are in SHAVE cycles.
struct KernelCost {
    KernelWalk walk = nullptr;
    double entry = 0;         ///< once, on top of `ShaveParameters::call_cycles`
    double row = 0;           ///< for each row
    double element = 0;       ///< for each element of up to 16 bits
    double tail = 0;          ///< for each row that ends inside a vector
    double unaligned = 1;     ///< multiplies `element` when rows start inside a CMX word
    double scalar_steps = 0;  ///< for each item
    bool is_estimate = false;
    double FamilySpeedups::*family = nullptr;
};

/// Null if no table for cores of that width lists the kernel.
const KernelCost* find_kernel_cost(int vector_bits, std::string_view kernel);

}  // namespace vpu
