#pragma once

#include "sim/report/report.h"
#include "sim/trace/trace.h"

namespace vpu {

/// The reported inference, on the report's clock: 0 is its start on the device.
Trace trace_of(const Report& report);

}  // namespace vpu
