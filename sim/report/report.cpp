#include "sim/report/report.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace vpu {

std::vector<BlobReport> Report::blobs() const {
    std::vector<std::size_t> by_start(result.parts.size());
    std::iota(by_start.begin(), by_start.end(), 0);
    if (result.generation)
        std::ranges::sort(by_start, {}, [&](std::size_t number) { return result.parts[number].start; });
    std::vector<BlobReport> all;
    for (const std::size_t number : by_start) {
        const PartResult& part = result.parts[number];
        if (!part.npu) continue;
        const Picoseconds shift =
            result.joined ? part.shift() : -part.npu->run.timeline.inference.device_start;
        all.push_back({*model().parts[number].blob, part.npu->run, part.npu->analysis, number, shift});
    }
    return all;
}

double Report::us_since_start(Picoseconds time) const {
    return to_us(result.joined ? time
                               : time - result.parts.front().npu.value().run.timeline.inference.device_start);
}

std::vector<std::size_t> Report::parts_of_layers() const {
    std::vector<std::size_t> parts;
    for (const BlobReport& own : blobs()) parts.insert(parts.end(), own.analysis.layers.size(), own.part);
    return parts;
}

double percent_of_device(const Analysis& analysis, Picoseconds time) {
    const Picoseconds device = analysis.latencies.device;
    return device == 0 ? 0 : 100 * static_cast<double>(time) / static_cast<double>(device);
}

std::vector<LatencyItem> latency_items(const RunResult& run, const Analysis& analysis) {
    std::vector<LatencyItem> items;
    const auto add = [&](Level level, std::string_view what, Picoseconds time) {
        if (time == 0) return;
        const auto found = std::ranges::find_if(
            items, [&](const LatencyItem& item) { return item.level == level && item.item == what; });
        (found != items.end() ? *found : items.emplace_back(LatencyItem{level, what})).time += time;
    };
    for (const Layer& layer : analysis.layers)
        add(Level::device, layer.kind == Purpose::compute ? "layers" : name(layer.kind), layer.latency);
    if (run.stall.empty()) {
        for (const HostSpan& span : run.timeline.inference.host)
            add(span.level, span.item, span.end - span.start);
    }
    std::ranges::stable_sort(items, {}, &LatencyItem::level);
    return items;
}

std::string_view name(Level level) {
    static constexpr std::array names{"device", "firmware", "end_to_end"};
    return names.at(static_cast<std::size_t>(level));
}

double mac_use_percent(const Usage& usage) {
    return usage.peak_macs == 0 ? 0 : 100 * usage.done_macs / usage.peak_macs;
}

double overall_mac_use_percent(const BlobReport& report) {
    const Usage& usage = report.analysis.totals.usage;
    return mac_use_percent(usage) * percent_of_device(report.analysis, usage.dpu) / 100 / report.blob.tiles;
}

}  // namespace vpu
