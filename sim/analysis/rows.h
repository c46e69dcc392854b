#pragma once

#include <vector>

#include "sim/analysis/analysis.h"
#include "sim/analysis/data_flow.h"
#include "sim/analysis/ownership.h"

namespace vpu {

/// Puts every task in a row. Gives `named`, `labels`, and `layers` but for their latency and bound.
/// It uses up the flow's reads.
Analysis find_rows(const Blob& blob, const Timeline& timeline, DataFlow& flow, bool stalled);

/// Sets each layer's `bound`, from the labels and the path.
void fill_bounds(const Timeline& timeline, Analysis& analysis);

/// Sets each label's fields but `layer` and `purpose`.
void label_waste(const Blob& blob, const DataFlow& flow, std::vector<TaskLabel>& labels);

}  // namespace vpu
