#pragma once

#include <span>

#include "models/npu/npu_parameters.h"
#include "sim/compiler/ir/passes.h"
#include "sim/compiler/management/managed_program.h"

namespace vpu::compiler {

/// `style` is `partial` or `full`. Full management is the faster one and should be the default: no firmware
/// programs barriers before the first task or hands out the lists. One physical barrier is enough for both.
ManagedProgram manage(Program program, const NpuParameters& chip, Management style, const PassChoice& passes);

std::span<const Pass> management_passes();
std::string dump(const ManagedProgram& managed);

}  // namespace vpu::compiler
