#pragma once

#include "models/npu/npu_parameters.h"
#include "sim/input/blob/blob.h"

namespace vpu {

/// Computes what the init schedules of a weightless export make of the model's weights, and turns the inputs
/// that stand for it into constants. `weights_path` may be empty if the container has the weights, or if the
/// blob is not weightless. Nothing is simulated, as a chip does this once, at load.
void run_init_schedules(Blob& blob, const std::string& weights_path, const NpuParameters& parameters,
                        int threads);

}  // namespace vpu
