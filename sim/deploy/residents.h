#pragma once

#include "sim/deploy/scenario.h"

namespace vpu {

/// Loads each stage's blob into an address space of its own, and sizes the transfers. Refuses a scenario that
/// does not fit its devices.
void load_residents(Scenario& scenario);

}  // namespace vpu
