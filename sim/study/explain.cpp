#include "sim/study/explain.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "models/support/error.h"
#include "sim/analysis/loss_meter.h"
#include "sim/study/workers.h"

namespace vpu {
namespace {

/// A finding, and the factors that take its cost out of each task.
struct Removal {
    Loss loss = Loss::host;
    std::string kind;
    TimeScales scales;
    /// With the cost. The reported run is no baseline: with tensors, it has other densities than these runs.
    Picoseconds latency = 0;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Removal, loss, kind, scales, latency)

std::vector<Removal> plan_removals(const Blob& blob, const RunResult& run) {
    const Analysis analysis = analyse(blob, run);
    const LossMeter meter(blob, run, analysis);
    std::vector<Removal> removals;
    for (const Finding& finding : analysis.findings) {
        Removal& removal =
            removals.emplace_back(Removal{finding.loss, finding.kind, {}, analysis.latencies.end_to_end});
        for (std::size_t task = 0; task < run.timeline.tasks.size(); ++task) {
            if (const double share = meter.share(finding.loss, task); share > 0)
                removal.scales[run.timeline.tasks[task].origin] = 1 - share;
        }
    }
    return removals;
}

Picoseconds simulate_without(const Removal& removal, Blob& blob, NpuParameters parameters,
                             RunOptions options) {
    options.time_scales = removal.scales;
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
    std::vector<Removal> removals;
    run_in_workers(
        1, 1,
        [&](std::size_t) {
            return nlohmann::json(plan_removals(blob, simulate(blob, parameters, options))).dump();
        },
        [&](std::size_t, const WorkerResult& result) {
            if (!result.ok) refuse("{}", result.text);
            nlohmann::json::parse(result.text).get_to(removals);
        });

    std::vector<WorkerResult> results(removals.size());
    run_in_workers(
        removals.size(), available_cores(),
        [&](std::size_t i) {
            return std::to_string(simulate_without(removals[i], blob, parameters, options));
        },
        [&](std::size_t i, WorkerResult result) { results[i] = std::move(result); });

    Explanation explanation;
    for (std::size_t i = 0; i < removals.size(); ++i) {
        if (results[i].ok) {
            explanation.savings[removals[i].loss] = removals[i].latency - std::stoll(results[i].text);
        } else {
            explanation.notices.push_back(
                fmt::format("The finding '{}' has no true saving: {}.", removals[i].kind, results[i].text));
        }
    }
    return explanation;
}

}  // namespace vpu
