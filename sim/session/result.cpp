#include "sim/session/result.h"
#include <cmath>

namespace vpu {

Picoseconds Result::cpu_time() const {
    Picoseconds sum = 0;
    for (const PartResult& part : parts) sum += part.npu ? 0 : part.time.value_or(0);
    return sum;
}

Picoseconds Result::copy_time() const {
    Picoseconds sum = 0;
    for (const PartResult& part : parts) sum += part.in.time + part.out.time;
    return sum;
}

std::array<double, 2> Result::range_us(Level level) const {
    double low_ns = 0, high_ns = 0;
    for (const PartResult& part : parts) {
        if (!part.npu) continue;
        const auto& [latencies, range] = std::tie(part.npu->analysis.latencies, part.npu->analysis.range);
        const double time_us = to_us(level == Level::device ? latencies.device : latencies.end_to_end);
        const double factor = level == Level::device ? range.device : range.end_to_end;
        low_ns += std::round(time_us / factor * 1000);
        high_ns += std::round(time_us * factor * 1000);
    }
    return {low_ns / 1000, high_ns / 1000};
}

}  // namespace vpu
