#pragma once

#include "models/npu/npu_parameters.h"

namespace vpu {

/// The time of one contiguous transfer on an idle chip, from the functions that the simulator uses.
Picoseconds lone_transfer_time(Memory from, Memory to, std::uint64_t bytes, const NpuParameters& parameters);

}  // namespace vpu
