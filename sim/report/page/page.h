#pragma once

#include <string>

#include "sim/report/report.h"

namespace vpu {

/// One page that holds all its data, styles and scripts. docs/page.md describes it.
std::string to_html(const Report& report);

}  // namespace vpu
