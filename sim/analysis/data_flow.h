#pragma once

#include "sim/analysis/step.h"
#include "sim/input/blob/blob.h"

namespace vpu {

/// Follows the addresses in the descriptors. The result points into the timeline.
DataFlow trace_data_flow(const Blob& blob, const Timeline& timeline);

}  // namespace vpu
