#pragma once

#include "sim/compiler/tiles/dpu_tasks.h"

namespace vpu::compiler {

/// A tile's part of a kernel call, shared between its SHAVE cores. The tasks lack their names and stage.
std::vector<Task> kernel_tasks(const Target& target, const Instruction& instruction, int tile,
                               const Box& work, const Operands& operands);

}  // namespace vpu::compiler
