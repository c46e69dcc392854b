#pragma once

#include "models/host/cargo.h"
#include "models/npu/npu_parameters.h"
#include "sim/input/blob/blob.h"
#include "sim/input/config.h"

namespace vpu {

/// Every parameter by its key, bound to the members of `parameters`.
ParameterTable table_of(NpuParameters& parameters);

NpuParameters load_parameters(const ConfigChoice& choice);

/// The chosen config, or the platform's default if none is chosen. Refuses a config of another platform.
NpuParameters load_parameters(Platform platform, const ConfigChoice& choice);

/// Refuses a chip that lacks tiles or CMX that the blob uses, and says to recompile. The barrier block does
/// the same for a barrier that the chip lacks.
void check_fit(const Blob& blob, const NpuParameters& parameters);

/// What the host hands over. A weightless blob's weights stay where they are.
Cargo cargo_of(const std::vector<BlobTensor>& tensors);

}  // namespace vpu
