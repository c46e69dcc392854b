#pragma once

#include "sim/package/package_run.h"
#include "sim/package/ports.h"

namespace vpu {

/// Simulates one NPU part in a worker process, and adds its results to `tensors`. If the run is only timed,
/// they are ones.
PartRun run_npu_part(const Package& package, std::size_t part, const NpuParameters& chip,
                     const PackageRequest& request, Tensors& tensors);

}  // namespace vpu
