#pragma once

#include "sim/analysis/hazards/walk.h"

namespace vpu::checking {

/// For each task, the name of its row in the table of `run`.
std::vector<std::string> layer_names(const Plan& plan, const Walk& walk);

}  // namespace vpu::checking
