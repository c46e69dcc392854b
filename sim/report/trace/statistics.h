#pragma once

#include <vector>

#include "sim/report/report.h"
#include "sim/report/trace/trace.h"

namespace vpu {

/// The `taskStatistics` of Intel's traces, under their names and in microseconds.
std::vector<Trace::Arg> task_statistics(const BlobReport& report);

}  // namespace vpu
