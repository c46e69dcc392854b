#include "sim/report/report.h"

#include <algorithm>
#include <array>

namespace vpu {

double Report::percent(Picoseconds time) const {
    const Picoseconds device = analysis.latencies.device;
    return device == 0 ? 0 : 100 * static_cast<double>(time) / static_cast<double>(device);
}

std::vector<std::string> Report::notices() const {
    std::vector<std::string> all = blob.notices;
    all.insert(all.end(), run.notices.begin(), run.notices.end());
    all.insert(all.end(), analysis.notices.begin(), analysis.notices.end());
    return all;
}

std::vector<LatencyItem> latency_items(const Report& report) {
    std::vector<LatencyItem> items;
    const auto add = [&](Level level, std::string_view what, Picoseconds time) {
        if (time == 0) return;
        const auto found = std::ranges::find_if(
            items, [&](const LatencyItem& item) { return item.level == level && item.item == what; });
        (found != items.end() ? *found : items.emplace_back(LatencyItem{level, what})).time += time;
    };
    for (const Layer& layer : report.analysis.layers)
        add(Level::device, layer.kind == Purpose::compute ? "layers" : name(layer.kind), layer.latency);
    if (report.run.stall.empty()) {
        for (const HostSpan& span : report.run.timeline.inference.host)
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

double overall_mac_use_percent(const Report& report) {
    const Usage& usage = report.analysis.totals.usage;
    return mac_use_percent(usage) * report.percent(usage.dpu) / 100 / report.blob.tiles;
}

}  // namespace vpu
