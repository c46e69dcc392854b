#pragma once

#include <optional>

#include "sim/analysis/ownership.h"
#include "sim/analysis/step.h"
#include "sim/input/blob/blob.h"

namespace vpu {

/// Matches a profiled blob's names with its tasks, by position. Gives nothing if the DPU and SHAVE tasks
/// outnumber their names or, unless the run `stalled`, leave some over.
std::optional<Ownership> profiled_layers(const Blob& blob, const Timeline& timeline, const DataFlow& flow,
                                         bool stalled);

}  // namespace vpu
