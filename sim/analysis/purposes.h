#pragma once

#include "sim/analysis/step.h"
#include "sim/input/blob/blob.h"

namespace vpu {

/// From the reads, gives each step its depth, source, reader and purpose.
void assign_purposes(const Blob& blob, DataFlow& flow);

/// Whether a DPU task passes its input through: the sum of a tensor with itself, or a pool over one pixel.
bool is_identity(const DpuWork& work);

/// An identity that changes the type or the layout.
bool is_conversion(const DpuWork& work);

/// What a kernel computes, without its family or specialisation: `select` for `eltwise_select_p01`.
std::string_view kernel_operation(const ShaveCall& call);

/// The compiler warms a kernel's code by running it early, on a dummy element.
bool has_only_dummy_tensors(const ShaveCall& call);

}  // namespace vpu
