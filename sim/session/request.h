#pragma once

#include "models/block/time_scales.h"
#include "sim/input/workload.h"
#include "sim/session/values/layer_output.h"
#include "sim/session/values/output_error.h"

namespace vpu {

/// How a model is driven. A scenario states its own requests and length.
struct RunOptions {
    int requests = 1;    ///< inferences in flight
    int iterations = 0;  ///< in all; 0 is as many as a steady state needs
    std::optional<std::uint64_t> jitter_seed;
    double jitter_spread = 0.5;  ///< with a seed, task times vary by a factor of up to 1 + this
    TimeScales time_scales;
    int threads = 0;  ///< that compute values and CPU parts; 0 is one for each core that the process may use
};

struct TensorRequest {
    std::vector<Tensor> inputs;    ///< by name, which a model's only input may go without
    std::vector<Tensor> expected;  ///< what some of the outputs are compared with, named likewise
    double tolerance = default_tolerance;
    std::vector<std::string> mask_outputs;  ///< that go on to nothing but a softmax
    bool stacked = false;                   ///< every tensor has one more leading axis, of samples
    std::string weights_path;               ///< of the model that a weightless export was compiled from
    bool keeps_boards_values = false;       ///< for a comparison, also where they differ from simulated ones
    /// If set, each blob is computed a second time, and this stores each layer's output. What it returns is
    /// kept in the result, since it may run in a worker.
    std::function<std::string(const LayerOutput&, std::optional<std::size_t> part)> store_layer;
};

/// A workload on its chip, and what to record of it.
struct Request {
    Workload workload;
    RunOptions options;
    std::optional<TensorRequest> tensors;  ///< without them, the run is only timed

    bool analyses = true;      ///< false leaves only the latencies and the sums over all tasks
    bool explains = false;     ///< simulates again without each finding's cost
    bool measures_cpu = true;  ///< false leaves a package's CPU parts and copies out of a timed run
};

}  // namespace vpu
