#pragma once

#include <cstdint>
#include <string_view>

namespace vpu {

/// How a kernel's loops cover its tensors.
enum class KernelWalk : std::uint8_t {
    flat,    ///< the output is one row
    rows,    ///< a row is the input's innermost dimension
    planes,  ///< a row is the input's height times its width
};

/// A line of configs/shave/costs-*.txt. Times are in SHAVE cycles.
struct KernelCost {
    KernelWalk walk = KernelWalk::flat;
    double entry = 0;      ///< once, on top of `ShaveParameters::call_cycles`
    double row = 0;        ///< for each row
    double element = 0;    ///< for each element of up to 16 bits
    double tail = 0;       ///< for each row that ends inside a vector
    double unaligned = 1;  ///< multiplies `element` when rows start inside a CMX word
    bool assumed = false;  ///< borrowed from a similar kernel
};

/// Null if the table for cores of that width does not list the kernel.
const KernelCost* find_kernel_cost(int vector_bits, std::string_view kernel);

}  // namespace vpu
