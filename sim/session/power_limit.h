#pragma once

#include "sim/session/request.h"

namespace vpu {

bool has_power_limit(const Workload& workload);

/// Turns each chip's `power.limit_w` into the highest ceiling on its clocks that keeps it, as a governor
/// settles on one. It simulates in workers, and gives a notice for each chip that it slowed.
std::vector<std::string> settle_power_limits(Workload& workload, const RunOptions& options);

}  // namespace vpu
