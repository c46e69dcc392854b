#pragma once

#include "sim/analysis/analysis.h"

namespace vpu {

/// Sets each layer's `bound`, from the labels and the path.
void fill_bounds(const Timeline& timeline, Analysis& analysis);

}  // namespace vpu
