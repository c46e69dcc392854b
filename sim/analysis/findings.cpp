#include "sim/analysis/findings.h"

#include <algorithm>
#include <array>

#include "sim/analysis/loss_meter.h"

namespace vpu {
namespace {

constexpr std::size_t layers_per_finding = 10;

void add_layers(Finding& finding, const std::vector<Picoseconds>& by_layer) {
    for (LayerIndex layer = 0; layer < by_layer.size(); ++layer) {
        finding.time += by_layer[layer];
        if (by_layer[layer] > 0) finding.layers.push_back(layer);
    }
    const std::size_t kept = std::min(layers_per_finding, finding.layers.size());
    std::ranges::partial_sort(finding.layers, finding.layers.begin() + static_cast<std::ptrdiff_t>(kept), {},
                              [&](LayerIndex layer) { return std::pair(-by_layer[layer], layer); });
    finding.layers.resize(kept);
    for (const LayerIndex layer : finding.layers) finding.layer_times.push_back(by_layer[layer]);
}

}  // namespace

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

    std::vector<Finding> findings;
    for (int index = 0; index < loss_count; ++index) {
        const auto loss = static_cast<Loss>(index);
        Finding finding = advise(loss, blob, run);
        finding.loss = loss;
        if (loss == Loss::host) finding.time = host_overhead(run.timeline.inference);
        add_layers(finding, by_layer.at(index));
        if (finding.time > 0) findings.push_back(std::move(finding));
    }
    std::ranges::stable_sort(findings, std::greater(), &Finding::time);
    return findings;
}

}  // namespace vpu
