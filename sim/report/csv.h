#pragma once

#include <string>

#include "sim/report/report.h"

namespace vpu {

std::vector<std::string> layer_columns();

/// A row for each layer, under the names that the JSON report uses.
std::string to_csv(const Report& report);

/// The last column after a run with tensors: `overflow`, `underflow` or nothing.
inline constexpr const char* range_column = "fp16_range";

}  // namespace vpu
