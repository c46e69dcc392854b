#include "sim/session/result.h"

namespace vpu {

Latencies latencies_of(const InferenceEvent& inference) {
    const Picoseconds device = inference.device_end - inference.device_start;
    Latencies latencies{device, device, inference.completed - inference.submitted};
    for (const HostSpan& span : inference.host) {
        if (span.level == Level::firmware) latencies.firmware += span.end - span.start;
    }
    return latencies;
}

}  // namespace vpu
