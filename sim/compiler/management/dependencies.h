#pragma once

#include "sim/compiler/ir/program.h"

namespace vpu::compiler {

/// Whether `later` may start only after `earlier` has ended. A queue keeps its own accesses in order, except
/// that a DPU reads on while its last results drain.
bool must_wait(const Task& later, const Task& earlier, bool same_queue);

}  // namespace vpu::compiler
