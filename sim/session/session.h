#pragma once

#include "sim/input/parameters.h"
#include "sim/session/request.h"
#include "sim/session/result.h"

namespace vpu {

/// The one way to run a workload of any kind. SystemC elaborates once, so a process can call this once. A
/// stall is part of the result; bad input is refused.
Result simulate(const Request& request);

/// The same in a worker, so that this process can go on to simulate more.
Result simulate_in_worker(const Request& request);

/// The request's model as a scenario, with `options.requests` always in flight. Any process that may start
/// workers can call this.
Scenario scenario_of_model(const Request& request);

}  // namespace vpu
