#include "sim/analysis/findings.h"

#include <algorithm>
#include <array>

#include "sim/analysis/advice.h"
#include "sim/analysis/loss_meter.h"

namespace vpu {
namespace {

struct Heading {
    std::string_view kind, title;
};

constexpr std::array<Heading, loss_count> headings{{{"weights", "Waiting for weights"},
                                                    {"spills", "Spills to DDR"},
                                                    {"edge_conversions", "Converting inputs and outputs"},
                                                    {"inner_conversions", "Conversions between layers"},
                                                    {"io_copies", "Copying inputs and outputs"},
                                                    {"shave", "DPUs waiting for SHAVE kernels"},
                                                    {"idle_tiles", "Idle tiles"},
                                                    {"padded_channels", "MACs spent on padded channels"},
                                                    {"management", "Start-up and task management"},
                                                    {"profiling", "Profiling"},
                                                    {"host", "Drivers, OS and framework"}}};

/// Largest first.
std::vector<LayerLoss> losing_layers(const std::vector<Picoseconds>& by_layer) {
    std::vector<LayerLoss> losing;
    for (LayerIndex layer = 0; layer < by_layer.size(); ++layer) {
        if (by_layer[layer] > 0) losing.push_back({layer, by_layer[layer]});
    }
    std::ranges::stable_sort(losing, std::greater(), &LayerLoss::time);
    return losing;
}

}  // namespace

std::string Finding::advice() const {
    std::string text;
    for (const Remedy& remedy : remedies) text += (text.empty() ? "" : " ") + remedy.change;
    return remedies.empty() ? why_no_remedy : text;
}

bool is_queueing(const HostSpan& span) { return span.item == "waiting for free tiles"; }

Picoseconds host_time(const InferenceEvent& inference, std::string_view item) {
    Picoseconds time = 0;
    for (const HostSpan& span : inference.host) {
        if (span.item.starts_with(item) && !is_queueing(span)) time += span.end - span.start;
    }
    return time;
}

Picoseconds host_overhead(const InferenceEvent& inference) { return host_time(inference, ""); }

std::vector<Finding> find_losses(const Blob& blob, const RunResult& run, const Analysis& analysis) {
    const LossMeter meter(blob, run, analysis);
    std::array<std::vector<Picoseconds>, loss_count> by_layer;
    for (const PathSegment& segment : analysis.path) {
        for (const auto& [loss, time] : meter.parts_of(segment)) {
            if (time == 0) continue;
            std::vector<Picoseconds>& times = by_layer.at(static_cast<std::size_t>(loss));
            times.resize(analysis.layers.size());
            times[analysis.labels[segment.task].layer] += time;
        }
    }

    Losses losses;
    std::ranges::transform(by_layer, losses.begin(), losing_layers);
    const Adviser adviser(blob, run, analysis, losses);
    std::vector<Finding> findings;
    for (int index = 0; index < loss_count; ++index) {
        const auto [kind, title] = headings.at(index);
        Finding finding{
            .kind = std::string(kind), .title = std::string(title), .loss = static_cast<Loss>(index)};
        finding.time = adviser.time_of(finding.loss);
        if (finding.time == 0) continue;
        for (const auto& [layer, time] : losses.at(index)) {
            if (finding.layers.size() == most_layers_listed) break;
            finding.layers.push_back(layer);
            finding.layer_times.push_back(time);
        }
        adviser.advise(finding);
        findings.push_back(std::move(finding));
    }
    std::ranges::stable_sort(findings, std::greater(), &Finding::time);
    return findings;
}

}  // namespace vpu
