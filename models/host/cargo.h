#pragma once

#include <cstdint>

namespace vpu {

/// The inputs of a request, or its outputs.
struct Cargo {
    int tensors = 0;
    std::uint64_t bytes = 0;
    std::uint64_t half_float_bytes = 0;  ///< those of them that are 16-bit floats
};

}  // namespace vpu
