#include "sim/analysis/analysis.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "models/custom_operators/invocation.h"
#include "models/shave/kernel_table.h"
#include "models/timeline/unknown_kernel.h"
#include "sim/analysis/data_flow.h"
#include "sim/analysis/energy.h"
#include "sim/analysis/ownership.h"
#include "sim/analysis/rows.h"

namespace vpu {
namespace {

/// A profiled blob's rows have the model's names, so nothing else would show which kernels these are.
void note_unknown_kernels(const Timeline& timeline, Analysis& analysis) {
    std::map<std::uint64_t, std::size_t> first_layers;
    for (std::size_t task = 0; task < timeline.tasks.size(); ++task) {
        const auto* shave = std::get_if<ShaveWork>(&timeline.tasks[task].work);
        if (shave != nullptr && shave->cost_is_default && shave->call->kernel.empty())
            first_layers.try_emplace(shave->call->fingerprint, analysis.labels[task].layer);
    }
    if (first_layers.empty()) return;
    constexpr std::size_t most_named = 5;
    std::vector<std::string> kernels;
    kernels.reserve(first_layers.size());
    for (const auto& [fingerprint, layer] : first_layers)
        kernels.push_back(fmt::format("{:016x} in '{}'", fingerprint, analysis.layers[layer].name));
    if (kernels.size() > most_named) {
        kernels.resize(most_named);
        kernels.push_back(fmt::format("and {} more", first_layers.size() - most_named));
    }
    analysis.notices.push_back(
        fmt::format("Unknown SHAVE kernels are timed with shave.default_cycles_per_element: {}; {}.",
                    fmt::join(kernels, ", "), unknown_kernel_advice));
}

void note_learned_kernels(const Timeline& timeline, Analysis& analysis) {
    std::set<std::string_view> names;
    for (const TaskEvent& task : timeline.tasks) {
        const auto* shave = std::get_if<ShaveWork>(&task.work);
        if (shave != nullptr && is_learned_kernel(shave->call->fingerprint))
            names.insert(shave->call->kernel);
    }
    if (names.empty()) return;
    analysis.notices.push_back(fmt::format(
        "Learned SHAVE kernels are taken to work as those of the same name in the built-in releases: {}.",
        fmt::join(names, ", ")));
}

void note_custom_operators(const Timeline& timeline, Analysis& analysis) {
    std::map<std::string_view, std::set<std::string_view>> names;
    for (const TaskEvent& task : timeline.tasks) {
        if (const std::string_view own = custom::operator_of(task); !own.empty())
            names[custom::is_timed_by_formula(task) ? custom::cost_notice : custom::dsl_notice].insert(own);
    }
    for (const auto& [notice, operators] : names)
        analysis.notices.push_back(fmt::format("{}: {}.", notice, fmt::join(operators, ", ")));
}

/// The data flow is large, and lives no longer than this.
Analysis label_tasks(const Blob& blob, const Timeline& timeline, bool stalled) {
    DataFlow flow = trace_data_flow(blob, timeline);
    Analysis analysis = find_rows(blob, timeline, flow, stalled);
    label_waste(blob, flow, analysis.labels);
    return analysis;
}

}  // namespace

Analysis analyse(const Blob& blob, const RunResult& run) {
    const Timeline& timeline = run.timeline;
    const bool stalled = !run.stall.empty();
    Analysis analysis = label_tasks(blob, timeline, stalled);
    note_unknown_kernels(timeline, analysis);
    note_learned_kernels(timeline, analysis);
    note_custom_operators(timeline, analysis);

    analysis.path = critical_path(timeline);
    for (const PathSegment& segment : analysis.path)
        analysis.layers[analysis.labels[segment.task].layer].latency += segment.end - segment.start;
    fill_bounds(timeline, analysis);

    const Picoseconds device = device_end_of(timeline) - timeline.inference.device_start;
    analysis.latencies = stalled ? Latencies{device, device, device} : latencies_of(timeline.inference);
    analysis.totals = totals_of(run, analysis.layers, analysis.path);
    add_energy(run, analysis);
    analysis.range = range_factors(run, analysis.totals);
    if (!stalled) analysis.findings = find_losses(blob, run, analysis);
    return analysis;
}

}  // namespace vpu
