#pragma once

#include "sim/session/request.h"
#include "sim/session/result.h"

namespace vpu {

/// For a model with a `CallPlan`. Each of its blobs is simulated once, in a worker, however often it is
/// called.
Result run_generation(Request request);

}  // namespace vpu
