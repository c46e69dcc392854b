#pragma once

#include "sim/compiler/ir/network.h"
#include "sim/compiler/ir/passes.h"

namespace vpu::compiler::lowering {

/// Offers the fusing passes each DPU operator that alone reads the `f16` result of another.
void fuse_operators(Network& network, const PassChoice& passes);

}  // namespace vpu::compiler::lowering
