#include "sim/session/result.h"

#include <algorithm>

namespace vpu {

void note_once(std::vector<std::string>& notices, const std::string& notice) {
    if (std::ranges::count(notices, notice) == 0) notices.push_back(notice);
}

std::vector<Picoseconds> Result::cpu_times() const {
    std::vector<Picoseconds> times;
    for (const PartResult& part : parts) {
        if (joined) times.push_back(part.in.time + part.out.time + (part.npu ? 0 : part.time.value_or(0)));
    }
    return times;
}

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

double Result::power_w() const {
    const Picoseconds device = analysis().latencies.device;
    if (device == 0) return 0;
    return analysis().totals.energy.on_rail_uj() * std::max(1 / to_us(device), throughput_fps / 1e6);
}

std::array<double, 2> Result::range_us(Level level) const {
    if (generation && level == Level::end_to_end)
        return {generation->total.low_ms * 1e3, generation->total.high_ms * 1e3};
    double low_us = 0, high_us = 0;
    for (const PartResult& part : parts) {
        if (!part.npu) continue;
        const double calls = generation ? static_cast<double>(generation->calls[&part - parts.data()]) : 1;
        const Latencies& latencies = part.npu->analysis.latencies;
        const RangeFactors& range = part.npu->analysis.range;
        const double time_us =
            calls * to_us(level == Level::device ? latencies.device : latencies.end_to_end);
        const double factor = level == Level::device ? range.device : range.end_to_end;
        low_us += time_us / factor;
        high_us += time_us * factor;
    }
    return {low_us, high_us};
}

}  // namespace vpu
