#include "sim/analysis/run_result.h"

#include <algorithm>

namespace vpu {

Latencies latencies_of(const InferenceEvent& inference) {
    const Picoseconds device = inference.device_end - inference.device_start;
    Latencies latencies{device, device, inference.completed - inference.submitted};
    for (const HostSpan& span : inference.host) {
        if (span.level == Level::firmware) latencies.firmware += span.end - span.start;
    }
    return latencies;
}

void LatencySpread::add(const Latencies& latencies) {
    if (inferences++ == 0) least = latencies;
    for (const auto level : {&Latencies::device, &Latencies::firmware, &Latencies::end_to_end}) {
        least.*level = std::min(least.*level, latencies.*level);
        most.*level = std::max(most.*level, latencies.*level);
        sum.*level += latencies.*level;
    }
}

Latencies LatencySpread::mean() const {
    const int count = std::max(inferences, 1);
    return {sum.device / count, sum.firmware / count, sum.end_to_end / count};
}

}  // namespace vpu
