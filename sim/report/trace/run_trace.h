#pragma once

#include "sim/report/report.h"
#include "sim/report/trace/trace.h"

namespace vpu {

/// Where the host's work before the device's is drawn. Viewers have no time before 0.
enum class HostLead : std::uint8_t { in_next_request, before_zero };

/// The reported inference, on the report's clock: 0 is its start on the device.
Trace trace_of(const Report& report, HostLead lead = HostLead::in_next_request);

}  // namespace vpu
