#pragma once

#include "sim/session/request.h"
#include "sim/session/result.h"

namespace vpu {

/// Runs an NPU part on a board, and gives its outputs if it is given inputs.
using PartOnBoard = std::function<std::vector<Tensor>(std::size_t part, const std::optional<TensorRequest>&)>;

/// Carries a package's tensors from part to part, and times each part alone: the NPU's in workers, and the
/// CPU's on ONNX Runtime. It leaves the throughput to its caller. With `on_board`, the NPU's outputs are
/// from there; its parts are simulated all the same, since only that shows the signs that call for a
/// stand-in.
Result run_package(const Request& request, const PartOnBoard& on_board = {});

/// That a CPU part is measured with; 0 is all cores. Requests in flight share the cores, so each then has
/// one.
int cpu_threads(const RunOptions& options);

}  // namespace vpu
