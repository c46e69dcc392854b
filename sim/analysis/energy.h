#pragma once

#include "sim/analysis/analysis.h"

namespace vpu {

/// The clocks at which the tasks ran, as `TaskEvent::slowdown`.
double mean_slowdown(const Timeline& timeline);

/// What the recorded inference spends in a microsecond of its device latency, whatever its tasks do.
Energy static_energy_per_us(const RunResult& run);

/// Fills in the total, and that of any layers and engines. A layer has the energy of its tasks, and the
/// static energy of its share of the latency.
void add_energy(const RunResult& run, Analysis& analysis);

}  // namespace vpu
