#pragma once

#include <map>

#include "sim/analysis/analysis.h"
#include "sim/session/request.h"

namespace vpu {

/// How much the end-to-end latency falls without each loss.
struct Explanation {
    std::map<Loss, Picoseconds> savings;
    std::vector<std::string> notices;  ///< on the simulations that failed

    /// Sets the savings in the analysis of the same blob, parameters and options.
    void add_to(Analysis& analysis, const Blob& blob) const;
};

/// Simulates once for each finding, with its cost removed. That takes worker processes, so call it before
/// `simulate`.
Explanation explain(Blob& blob, const NpuParameters& parameters, const RunOptions& options);

}  // namespace vpu
