#pragma once

#include <vector>

#include "sim/analysis/analysis.h"
#include "sim/analysis/step.h"

namespace vpu {

/// Sets each label's `at_edge` and `padding`.
void label_waste(const Blob& blob, const DataFlow& flow, std::vector<TaskLabel>& labels);

}  // namespace vpu
