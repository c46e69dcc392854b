#pragma once

#include "sim/analysis/analysis.h"
#include "sim/analysis/ownership.h"
#include "sim/analysis/step.h"

namespace vpu {

/// Puts every task in a row: sets `labels`, and `layers` but for their latency and bound.
void fill_rows(const Blob& blob, const Timeline& timeline, const DataFlow& flow, const Ownership& ownership,
               Analysis& analysis);

}  // namespace vpu
