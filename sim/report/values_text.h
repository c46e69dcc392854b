#pragma once

#include "sim/report/report.h"

namespace vpu {

std::string output_text(const OutputSummary& output);
std::string underflow_fact(const std::string& layer);

/// The outputs of a run with tensors and what went out of range; empty after a run for timing alone.
std::string values_text(const Report& report, bool all);

}  // namespace vpu
