#pragma once

#include "sim/analysis/step.h"
#include "sim/blob/blob.h"

namespace vpu {

/// From the reads, gives each step its depth, source, reader and purpose.
void assign_purposes(const Blob& blob, DataFlow& flow);

/// Whether a DPU task passes its input through: the sum of a tensor with itself, or a pool over one pixel.
bool is_identity(const DpuWork& work);

}  // namespace vpu
