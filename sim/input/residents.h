#pragma once

#include "sim/input/scenario.h"

namespace vpu {

/// Loads each stage's blob or package, and sizes the transfers. Refuses a scenario that
/// does not fit its devices.
void load_residents(Scenario& scenario);

}  // namespace vpu
