#pragma once

#include "models/shave_kernels/registry.h"

namespace vpu::kernels {

/// Reads the sizes of a call's dynamic inputs and sets those of its outputs, so that the kernel sees ordinary
/// tensors. False if the outputs are empty, which leaves nothing to compute.
bool size_tensors(std::string_view kernel, Call& call);

/// An input that lists something for each axis of `tensor`, the batch first, put in memory order. Leading
/// axes that it leaves out get `fill`.
Index logical_list(const TensorView& list, const TensorView& tensor, std::int64_t fill);

}  // namespace vpu::kernels
