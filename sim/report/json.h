#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "sim/report/report.h"

namespace vpu {

/// Rises when a field is removed or changes its meaning. docs/reports.md lists the fields.
constexpr int report_schema = 1;

std::string to_json(const Report& report);

nlohmann::ordered_json output_json(const OutputSummary& output);

}  // namespace vpu
