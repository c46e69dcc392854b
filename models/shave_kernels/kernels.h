#pragma once

#include "models/timeline/events.h"
#include "models/values/memories.h"
#include "models/values/thread_pool.h"
#include "models/values/value_counts.h"

namespace vpu {

/// Refuses a kernel that has no implementation, by name or fingerprint, and tensors that it does not take.
void require_kernel(const ShaveCall& call);

/// Writes the call's outputs. It also refuses attributes that are not modelled, which lie in memory.
ValueCounts run_kernel(const ShaveCall& call, const Memories& memories, ThreadPool& pool);

}  // namespace vpu
