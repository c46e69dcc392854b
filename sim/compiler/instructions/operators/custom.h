#pragma once

#include "sim/compiler/instructions/lowering.h"

namespace vpu::compiler::lowering {

/// Makes the node one kernel call if a user's operator has its name, and says whether one has.
bool lower_if_custom(Lowering& lowering, const Node& node);

}  // namespace vpu::compiler::lowering
