#pragma once

#include <string>

#include "sim/report/report.h"
#include "sim/report/trace/trace.h"

namespace vpu {

/// Perfetto's protobuf format.
std::string to_perfetto(const Trace& trace);
std::string to_perfetto(const Report& report);

}  // namespace vpu
