#pragma once

#include <string>

#include "sim/report/report.h"

namespace vpu {

/// Rises when a field is removed or changes its meaning. docs/reports.md lists the fields.
constexpr int report_schema = 1;

std::string to_json(const Report& report);

}  // namespace vpu
