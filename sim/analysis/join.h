#pragma once

#include "sim/analysis/analysis.h"

namespace vpu {

void add_usage(Usage& whole, const Usage& part, std::int64_t times);

/// Adds the layers, totals, findings and value ranges of a package's part to those of the parts before it.
/// `shift` takes the part's times to the package's clock.
void join_analysis(Analysis& whole, Analysis part, std::size_t number, Picoseconds shift);

/// The layers and totals of so many runs, with no findings.
Analysis repeated(const Analysis& once, std::int64_t times);

}  // namespace vpu
