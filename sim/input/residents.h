#pragma once

#include "sim/input/scenario.h"

namespace vpu {

/// Loads each stage's blob or package, and sizes the transfers.
void load_residents(Scenario& scenario);

/// Refuses a scenario that does not fit its devices.
void check_residents(const Scenario& scenario);

}  // namespace vpu
