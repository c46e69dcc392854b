#pragma once

#include <functional>

#include "sim/analysis/analysis.h"
#include "sim/session/session.h"
#include "sim/session/values/layer_output.h"
#include "sim/session/values/output_error.h"

namespace vpu {

struct TensorRequest {
    std::vector<Tensor> inputs;    ///< by name, which a blob's only input may go without
    std::vector<Tensor> expected;  ///< what some of the outputs are compared with, named likewise
    double tolerance = default_tolerance;
    int threads = 0;                        ///< 0 is one for each core that the process may use
    std::vector<std::string> mask_outputs;  ///< that go on to nothing but a softmax
    std::string weights_path;               ///< of the model that a weightless export was compiled from

    /// Called after each task with the share of them that is done.
    std::function<void(double share)> on_progress;

    /// If set, the network is computed a second time, and this is given each layer's output.
    std::function<void(const LayerOutput&)> on_layer;
};

struct TensorRun {
    RunResult run;
    Analysis analysis;
    std::vector<Tensor> outputs;  ///< the model's, in the blob's order; none after a stall
};

/// `simulate`, with real bytes. It reads and writes no file. What cannot be computed is refused, before the
/// run where that can be known.
TensorRun simulate_with_tensors(Blob& blob, const NpuParameters& parameters, const RunOptions& options,
                                TensorRequest request);

/// `simulate`, at the shapes from `set_shapes`. The schedule itself works out the sizes of its dynamic
/// tensors, so it is computed on inputs of ones.
RunResult simulate_at_given_shapes(Blob& blob, const NpuParameters& parameters, const RunOptions& options,
                                   int threads = 0);

}  // namespace vpu
