#pragma once

#include "sim/compiler/tiles/plan.h"

namespace vpu::compiler {

/// Finds chains of instructions whose intermediate tensors would spill, and lets each run band by band
/// instead. It changes their work and their tensors' lifetimes, so CMX must be allocated again.
void fuse_vertically(const Target& target, Plan& plan);

/// The work of each of a chain's instructions, given that of the last. Neighbouring bands and tiles compute
/// the rows that they both need twice.
std::vector<Shares> work_along(const Target& target, const Chain& chain, const Shares& last_work);

}  // namespace vpu::compiler
