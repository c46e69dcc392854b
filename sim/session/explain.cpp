#include "sim/session/explain.h"

#include <fmt/core.h>

#include "sim/analysis/loss_meter.h"
#include "sim/io/workers.h"
#include "sim/session/lone_run.h"

namespace vpu {
namespace {

/// A finding, and the factors that take its cost out of each task.
struct Removal {
    Loss loss = Loss::host;
    std::string kind;
    std::vector<std::pair<Address, double>> scales;
    /// With the cost. The reported run is no baseline: with tensors, it has other densities than these runs.
    Picoseconds latency = 0;
};

std::vector<Removal> plan_removals(const Blob& blob, const RunResult& run) {
    const Analysis analysis = analyse(blob, run);
    const LossMeter meter(blob, run, analysis);
    std::vector<Removal> removals;
    for (const Finding& finding : analysis.findings) {
        Removal& removal =
            removals.emplace_back(Removal{finding.loss, finding.kind, {}, analysis.latencies.end_to_end});
        for (std::size_t task = 0; task < run.timeline.tasks.size(); ++task) {
            if (const double share = meter.share(finding.loss, task); share > 0)
                removal.scales.emplace_back(run.timeline.tasks[task].origin, 1 - share);
        }
    }
    return removals;
}

Picoseconds simulate_without(const Removal& removal, Blob& blob, NpuParameters parameters,
                             RunOptions options) {
    for (const auto& [origin, scale] : removal.scales) options.time_scales[origin] = scale;
    if (removal.loss == Loss::host) {
        parameters.host = {};
        parameters.power.wake_us = parameters.power.first_run_us = 0;
    }
    if (removal.loss == Loss::management) {
        parameters.runtime = {};
        parameters.dispatch.variant_ns = 0;
    }
    const RunResult run = simulate(blob, parameters, options);
    if (!run.stall.empty()) refuse("without that cost, the schedule stalls ({})", run.stall.front());
    return latencies_of(run.timeline.inference).end_to_end;
}

}  // namespace

void Explanation::add_to(Analysis& analysis, const Blob& blob) const {
    const auto is_below_bounds = [](const BlobTensor& input) {
        return !input.given_shape.empty() && input.given_shape != input.shape;
    };
    if (!savings.empty() && std::ranges::any_of(blob.inputs, is_below_bounds)) {
        analysis.notices.emplace_back(
            "The findings have no true savings: --explain works only at the bounds.");
        return;
    }
    for (Finding& finding : analysis.findings) {
        if (const auto found = savings.find(finding.loss); found != savings.end())
            finding.saving = found->second;
    }
    analysis.notices.insert(analysis.notices.end(), notices.begin(), notices.end());
}

Explanation explain(Blob& blob, const NpuParameters& parameters, const RunOptions& options) {
    const auto removals = in_worker([&] { return plan_removals(blob, simulate(blob, parameters, options)); });
    const auto latencies = in_workers(removals.size(), [&](std::size_t i) {
        return simulate_without(removals[i], blob, parameters, options);
    });
    Explanation explanation;
    for (std::size_t i = 0; i < removals.size(); ++i) {
        if (const auto& failure = latencies[i].failure) {
            explanation.notices.push_back(
                fmt::format("The finding '{}' has no true saving: {}.", removals[i].kind, failure->message));
        } else {
            explanation.savings[removals[i].loss] = removals[i].latency - latencies[i].value;
        }
    }
    return explanation;
}

}  // namespace vpu
