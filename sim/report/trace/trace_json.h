#pragma once

#include <string>

#include "sim/report/report.h"
#include "sim/report/trace/trace.h"

namespace vpu {

/// Trace Event JSON, in which a group is a process and each row of a track is a thread.
std::string to_trace_json(const Trace& trace);
std::string to_trace_json(const Report& report);

}  // namespace vpu
