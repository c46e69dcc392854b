#pragma once

#include <string>

#include "sim/report/report.h"

namespace vpu {

/// The largest findings for a terminal, or `all` of them. Empty if there are none.
std::string findings_text(const Report& report, bool all);

}  // namespace vpu
