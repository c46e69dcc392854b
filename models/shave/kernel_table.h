#pragma once

#include "models/timeline/events.h"

namespace vpu {

/// Fills in the call's `fingerprint`, `kernel` and `outputs` from the machine code of its range. The kernel
/// is named as Intel names its entry function, such as `softmax` or `activation_gelu`.
void identify(ShaveCall& call, Bytes code);

std::uint64_t kernel_fingerprint(Bytes code);

/// The kernel whose code has this XXH3 hash; empty if configs/shave/kernels.txt does not list it.
std::string_view kernel_name(std::uint64_t fingerprint);

/// Gives `identify` a second table of the same form. It is read once, and only for code that the first lacks.
void use_learned_kernels(std::string (*read_table)());
std::string_view learned_kernels();

/// Whether `identify` took this code's name from the second table.
bool is_learned_kernel(std::uint64_t fingerprint);

}  // namespace vpu
