#pragma once

#include "sim/session/request.h"
#include "sim/session/result.h"

namespace vpu {

/// Carries a package's tensors from part to part, and times each part alone: the NPU's in workers, and the
/// CPU's on ONNX Runtime. It leaves the throughput to its caller.
Result run_package(const Request& request);

}  // namespace vpu
