#pragma once

#include "sim/analysis/ownership.h"
#include "sim/analysis/step.h"
#include "sim/input/blob/blob.h"

namespace vpu {

/// Finds the layers of a blob without names. The result depends on the blob alone, not on timing.
Ownership recovered_layers(const Blob& blob, const DataFlow& flow);

}  // namespace vpu
