#pragma once

#include "sim/session/request.h"
#include "sim/session/result.h"

namespace vpu {

/// Carries a package's tensors from part to part, and times each part alone: the NPU's in workers, and the
/// CPU's on ONNX Runtime. It leaves the throughput to its caller.
Result run_package(const Request& request);

/// That a CPU part is measured with; 0 is all cores. Requests in flight share the cores, so each then has
/// one.
int cpu_threads(const RunOptions& options);

}  // namespace vpu
