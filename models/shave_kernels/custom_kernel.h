#pragma once

#include "models/timeline/events.h"
#include "models/values/memories.h"
#include "models/values/value_counts.h"

namespace vpu::kernels {

/// Hands the call's tensors to the user's function, and stores what it computes.
ValueCounts run_custom_kernel(const ShaveCall& shave, const Memories& memories);

}  // namespace vpu::kernels
