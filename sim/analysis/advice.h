#pragma once

#include "sim/analysis/findings.h"

namespace vpu {

/// A finding with its words, and no figures yet.
Finding advise(Loss loss, const Blob& blob, const RunResult& run);

}  // namespace vpu
