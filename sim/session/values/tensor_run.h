#pragma once

#include <functional>

#include "sim/session/request.h"
#include "sim/session/result.h"

namespace vpu {

/// `simulate`, with real bytes. It reads and writes no file. What cannot be computed is refused, before the
/// run where that can be known.
BlobResult simulate_with_tensors(Blob& blob, const NpuParameters& parameters, const RunOptions& options,
                                 const TensorRequest& request);

/// `simulate`, at the shapes from `set_shapes`. The schedule itself works out the sizes of its dynamic
/// tensors, so it is computed on inputs of ones.
RunResult simulate_at_given_shapes(Blob& blob, const NpuParameters& parameters, const RunOptions& options);

}  // namespace vpu
