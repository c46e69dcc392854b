#pragma once

#include <vector>

#include "sim/analysis/critical_path.h"
#include "sim/analysis/findings.h"
#include "sim/analysis/layer.h"
#include "sim/analysis/range.h"
#include "sim/analysis/run_result.h"
#include "sim/analysis/totals.h"
#include "sim/analysis/value_summary.h"
#include "sim/input/blob/blob.h"

namespace vpu {

/// Packed, since there can be millions.
struct TaskLabel {
    LayerIndex layer = 0;
    Purpose purpose = Purpose::compute;
    bool at_edge : 1 = false;          ///< only conversions lie between it and an input or output
    std::uint8_t weight_bits : 7 = 0;  ///< of the constants that it multiplies by or unpacks; 0 for none
    std::int16_t input = -1;  ///< the one whose values it reads, if no layer has mixed their channels yet
    float padding = 0;        ///< the share of a DPU task's work that goes to padded channels
};

/// Where the time of one inference went.
struct Analysis {
    bool named = false;             ///< the layers have the model's own names; otherwise they were recovered
    Latencies latencies;            ///< after a stall, all three are the time until the last task ended
    std::vector<Layer> layers;      ///< in the order in which they run; `latency` sums to the device latency
    std::vector<TaskLabel> labels;  ///< one for each of `Timeline::tasks`
    std::vector<PathSegment> path;
    Totals totals;
    RangeFactors range;
    std::vector<Finding> findings;  ///< largest first
    std::vector<std::string> notices;
    std::optional<ValueSummary> values;  ///< of a run with tensors
};

/// Also takes the partial timeline of a run that stalled.
Analysis analyse(const Blob& blob, const RunResult& run);

}  // namespace vpu
