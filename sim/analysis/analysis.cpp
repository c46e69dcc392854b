#include "sim/analysis/analysis.h"

#include "sim/analysis/bounds.h"
#include "sim/analysis/data_flow.h"
#include "sim/analysis/profiled_layers.h"
#include "sim/analysis/recovered_layers.h"
#include "sim/analysis/rows.h"
#include "sim/analysis/waste.h"

namespace vpu {

Analysis analyse(const Blob& blob, const RunResult& run) {
    const Timeline& timeline = run.timeline;
    const bool stalled = !run.stall.empty();
    const DataFlow flow = trace_data_flow(blob, timeline);

    Analysis analysis;
    std::optional<Ownership> ownership;
    if (!blob.names.empty() || blob.profiling_output) {
        ownership = profiled_layers(blob, timeline, flow, stalled);
        if (!ownership) {
            analysis.notices.emplace_back(
                "The blob's name tables do not match its tasks, so its names are not used.");
        }
    }
    analysis.named = ownership.has_value();
    if (!ownership) ownership = recovered_layers(blob, flow);
    fill_rows(blob, timeline, flow, *ownership, analysis);
    label_waste(blob, flow, analysis.labels);

    analysis.path = critical_path(timeline);
    for (const PathSegment& segment : analysis.path)
        analysis.layers[analysis.labels[segment.task].layer].latency += segment.end - segment.start;
    fill_bounds(timeline, analysis);

    const Picoseconds device = device_end_of(timeline) - timeline.inference.device_start;
    analysis.latencies = stalled ? Latencies{device, device, device} : latencies_of(timeline.inference);
    analysis.totals = totals_of(run, analysis.layers, analysis.path);
    if (!stalled) analysis.findings = find_losses(blob, run, analysis);
    return analysis;
}

}  // namespace vpu
