#pragma once

#include "sim/compiler/management/managed_program.h"

namespace vpu::compiler {

/// The bytes of the blob. It names its kernels and holds no machine code, so only the simulator runs it.
std::string write_image(const ManagedProgram& managed);

/// The blob's sections, with their sizes and relocations.
std::string dump_image(const ManagedProgram& managed);

}  // namespace vpu::compiler
