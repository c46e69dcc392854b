#pragma once

#include <string>

#include "sim/report/report.h"

namespace vpu {

/// The JSON report, and what the page needs beyond it. run/model.js is its only reader.
std::string run_data(const Report& report);

}  // namespace vpu
