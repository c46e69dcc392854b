#pragma once

#include "sim/analysis/totals.h"

namespace vpu {

/// A real chip's figure lies within this factor of ours, up or down, four times in five.
struct RangeFactors {
    double device = 1, end_to_end = 1;
};

RangeFactors range_factors(const RunResult& run, const Totals& totals);

}  // namespace vpu
