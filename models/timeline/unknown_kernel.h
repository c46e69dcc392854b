#pragma once

#include <string_view>

namespace vpu {

/// Ends each message about SHAVE code that is not recognised.
constexpr std::string_view unknown_kernel_advice =
    "vpu-sim learn-kernels RELEASE|LIBRARY learns the kernels of the compiler that wrote the blob";

}  // namespace vpu
