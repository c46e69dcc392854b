#pragma once

#include <string>

#include "sim/report/report.h"

namespace vpu {

std::vector<std::string> layer_columns();

/// A row for each layer, under the names that the JSON report uses.
std::string to_csv(const Report& report);

}  // namespace vpu
