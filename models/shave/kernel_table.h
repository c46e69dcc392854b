#pragma once

#include "models/timeline/events.h"

namespace vpu {

/// Fills in the call's `fingerprint`, `kernel` and `outputs` from the machine code of its range. The kernel
/// is named as Intel names its entry function, such as `softmax` or `activation_gelu`.
void identify(ShaveCall& call, Bytes code);

/// The kernel whose code has this XXH3 hash; empty if configs/shave/kernels.txt does not list it.
std::string_view kernel_name(std::uint64_t fingerprint);

}  // namespace vpu
