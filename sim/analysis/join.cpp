#include "sim/analysis/join.h"

#include <fmt/core.h>
#include <algorithm>
#include <set>

namespace vpu {
namespace {

template <typename Sums, typename... Members>
void add_members(Sums& sums, const Sums& more, std::int64_t times, Members... members) {
    ((sums.*members += more.*members * static_cast<std::remove_reference_t<decltype(sums.*members)>>(times)),
     ...);
}

void add_sums(Analysis& analysis, const Analysis& more, std::int64_t times) {
    Totals& whole = analysis.totals;
    add_members(analysis.latencies, more.latencies, times, &Latencies::device, &Latencies::firmware,
                &Latencies::end_to_end);
    add_members(whole, more.totals, times, &Totals::on_default_shave_costs, &Totals::on_custom_formulas,
                &Totals::on_strided_runs, &Totals::on_assumed_densities);
    add_usage(whole.usage, more.totals.usage, times);
    whole.energy.add(more.totals.energy, static_cast<double>(times));
    for (const EngineUse& use : more.totals.engines) {
        const auto known = std::ranges::find(whole.engines, use.engine, &EngineUse::engine);
        add_members(known != whole.engines.end() ? *known : whole.engines.emplace_back(EngineUse{use.engine}),
                    use, times, &EngineUse::busy, &EngineUse::tasks, &EngineUse::energy_uj);
    }
}

/// A part's ports are not the model's, and a package is not made with the options of Intel's compiler.
void keep_remedies_for_package(Finding& finding, LayerIndex first) {
    const auto is_for_blob = [](const Remedy& remedy) {
        return !remedy.ports.empty() || !remedy.compile.empty();
    };
    if (std::erase_if(finding.remedies, is_for_blob) > 0)
        finding.why_no_remedy =
            "It depends on the tensors between the parts, and on how the package was compiled.";
    for (Remedy& remedy : finding.remedies) {
        for (LayerIndex& layer : remedy.layers) layer += first;
    }
}

/// Of each kind, the remedy that bears on most stays.
void join_remedies(std::vector<Remedy>& remedies, const std::vector<Remedy>& more) {
    for (const Remedy& remedy : more) {
        const auto known = std::ranges::find(remedies, remedy.kind, &Remedy::kind);
        if (known == remedies.end()) {
            remedies.push_back(remedy);
        } else if (remedy.time > known->time) {
            *known = remedy;
        }
    }
}

void join_finding(std::vector<Finding>& findings, const Finding& finding) {
    const auto sum = std::ranges::find(findings, finding.kind, &Finding::kind);
    if (sum == findings.end()) return findings.push_back(finding);
    if (finding.time > sum->time) sum->why_no_remedy = finding.why_no_remedy;
    join_remedies(sum->remedies, finding.remedies);
    sum->time += finding.time;
    sum->saving =
        sum->saving && finding.saving ? std::optional(*sum->saving + *finding.saving) : std::nullopt;
    for (std::size_t i = 0; i < finding.layers.size(); ++i) {
        const auto smaller =
            std::ranges::upper_bound(sum->layer_times, finding.layer_times[i], std::greater());
        sum->layers.insert(sum->layers.begin() + (smaller - sum->layer_times.begin()), finding.layers[i]);
        sum->layer_times.insert(smaller, finding.layer_times[i]);
    }
}

void join_values(ValueSummary& whole, const ValueSummary& part, LayerIndex first) {
    for (const LayerRange& range : part.ranges) whole.ranges.emplace_back(range).layer += first;
    for (const auto fault : {&ValueSummary::first_overflow, &ValueSummary::first_underflow}) {
        if (const auto& own = part.*fault; own && !(whole.*fault)) whole.*fault = *own + first;
    }
}

}  // namespace

void add_usage(Usage& whole, const Usage& part, std::int64_t times) {
    add_members(whole, part, times, &Usage::dpu, &Usage::shave, &Usage::dma, &Usage::firmware,
                &Usage::stride_penalty, &Usage::macs, &Usage::done_macs, &Usage::peak_macs, &Usage::ddr_bytes,
                &Usage::energy_uj);
    add_members(whole.counts, part.counts, times, &TaskCounts::dma, &TaskCounts::dpu_invariants,
                &TaskCounts::dpu_variants, &TaskCounts::shave);
}

void join_analysis(Analysis& whole, Analysis part, std::size_t number, Picoseconds shift) {
    const auto first = static_cast<LayerIndex>(whole.layers.size());
    std::set<std::string> taken;
    for (const Layer& layer : whole.layers) taken.insert(layer.name);
    for (Layer& layer : part.layers) {
        // Each part has a start-up, and a tensor's name heads rows in each part that it enters or leaves.
        while (!taken.insert(layer.name).second) layer.name += fmt::format(" (part {})", number);
        if (layer.serves) *layer.serves += first;
        layer.start += shift;
        layer.end += shift;
        layer.dpu_tasks.clear();  // their numbers start again in each part
        whole.layers.push_back(std::move(layer));
    }
    add_sums(whole, part, 1);
    for (Finding& finding : part.findings) {
        for (LayerIndex& layer : finding.layers) layer += first;
        keep_remedies_for_package(finding, first);
        join_finding(whole.findings, finding);
    }
    std::stable_sort(whole.findings.begin(), whole.findings.end(),
                     [](const Finding& a, const Finding& b) { return a.time > b.time; });
    if (part.values) join_values(whole.values ? *whole.values : whole.values.emplace(), *part.values, first);
}

Analysis repeated(const Analysis& once, std::int64_t times) {
    Analysis all{.layers = once.layers};
    add_sums(all, once, times);
    for (Layer& layer : all.layers) {
        layer.latency *= times;
        add_usage(layer.usage, Usage(layer.usage), times - 1);
    }
    return all;
}

}  // namespace vpu
