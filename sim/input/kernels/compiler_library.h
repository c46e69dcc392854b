#pragma once

#include "sim/input/kernels/kernel_file.h"

namespace vpu {

/// The SHAVE kernels in a library of Intel's compiler. `source` is its path, or else a release of OpenVINO,
/// whose wheel is then downloaded.
KernelFile kernels_of_compiler(const std::string& source);

}  // namespace vpu
