#include "sim/study/gate/layer_matching.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <span>

#include "sim/study/gate/layer_renaming.h"

namespace vpu {
namespace {

using LayerList = std::vector<MeasuredLayer>;

LayerList regrouped(const LayerList& layers, const RowNames& row_names) {
    LayerList rows;
    std::map<std::string, std::size_t> places;
    for (const MeasuredLayer& layer : layers) {
        const auto given = row_names.find(layer.name);
        const std::string& name = given == row_names.end() ? layer.name : given->second;
        const auto [place, is_new] = places.try_emplace(name, rows.size());
        if (is_new) rows.push_back({.name = name, .role = layer.role});
        MeasuredLayer& row = rows[place->second];
        if (name == layer.name) row.type = layer.type;
        row.add_times(layer);
        row.dpu_tasks.insert(row.dpu_tasks.end(), layer.dpu_tasks.begin(), layer.dpu_tasks.end());
    }
    return rows;
}

/// Intel's tools and the report name the work around the layers differently, so it is compared in bulk.
void group_by_role(const LayerList& layers, RowNames& row_names) {
    using Role = MeasuredLayer::Role;
    for (const MeasuredLayer& layer : layers) {
        if (layer.role == Role::input) row_names.try_emplace(layer.name, "(inputs)");
        if (layer.role == Role::output) row_names.try_emplace(layer.name, "(outputs)");
        if (layer.role == Role::management) row_names.try_emplace(layer.name, "(management)");
    }
}

std::map<std::pair<int, int>, std::size_t> layers_by_dpu_task(const LayerList& layers) {
    std::map<std::pair<int, int>, std::size_t> owners;
    for (std::size_t i = 0; i < layers.size(); ++i) {
        for (const auto& task : layers[i].dpu_tasks) owners[task] = i;
    }
    return owners;
}

/// Layers that share a DPU task become one row, under the trace's name. False if the tasks differ.
bool group_by_dpu_tasks(const LayerList& recovered, const LayerList& traced, RowNames& row_names) {
    const auto in_trace = layers_by_dpu_task(traced);
    const auto in_report = layers_by_dpu_task(recovered);
    const auto same_task = [](const auto& a, const auto& b) { return a.first == b.first; };
    if (in_trace.empty() || !std::ranges::equal(in_trace, in_report, same_task)) return false;

    boost::disjoint_sets_with_storage<> groups(traced.size() + recovered.size());
    for (const auto& [task, layer] : in_trace) groups.union_set(layer, traced.size() + in_report.at(task));
    std::map<std::size_t, std::vector<std::string>> members;
    for (std::size_t i = 0; i < traced.size(); ++i) members[groups.find_set(i)].push_back(traced[i].name);

    for (std::size_t i = 0; i < traced.size() + recovered.size(); ++i) {
        const MeasuredLayer& layer = i < traced.size() ? traced[i] : recovered[i - traced.size()];
        const std::vector<std::string>& names = members[groups.find_set(i)];
        if (!layer.dpu_tasks.empty() && !names.empty()) {
            row_names[layer.name] = names.size() == 1
                                        ? names.front()
                                        : fmt::format("{} and {} more", names.front(), names.size() - 1);
        } else if (layer.role == MeasuredLayer::Role::model) {
            row_names[layer.name] = "(layers without DPU tasks)";
        }
    }
    return true;
}

MatchedLayers no_match() {
    return {
        .method = "none",
        .note =
            "Layers cannot be matched: one side has the model's own names, and the other's were recovered "
            "from a blob without names. Compile both with profiling to compare them layer by layer."};
}

MatchedLayers match_with_trace(const Measurement& simulated, const Measurement& trace) {
    RowNames served;
    for (const MeasuredLayer& layer : simulated.layers) {
        if (!layer.serves.empty()) served[layer.name] = layer.serves;
    }
    const LayerList layers = regrouped(simulated.layers, served);
    MatchedLayers matched{.method = "name"};
    RowNames row_names;
    if (simulated.names == Measurement::Names::recovered) {
        if (!group_by_dpu_tasks(layers, trace.layers, row_names)) return no_match();
        matched = {
            .method = "dpu_tasks",
            .note =
                "The blob has no layer names, so layers are matched by the order of their DPU tasks. "
                "Both sides have as many on each tile; the match holds only if the trace is of this blob."};
    }
    group_by_role(trace.layers, row_names);
    group_by_role(layers, row_names);
    matched.a = regrouped(layers, row_names);
    matched.b = regrouped(regrouped(trace.layers, served), row_names);  // a virtual NPU has our own rows
    return matched;
}

MatchedLayers match_as_named(const Measurement& a, const Measurement& b) {
    using Names = Measurement::Names;
    if (a.names == Names::none || b.names == Names::none) {
        return {.method = "none",
                .note = "A board measures the layers only of a profiled blob. Give the model and --profile."};
    }
    if (a.names == b.names) {
        MatchedLayers matched{"name", a.layers, b.layers};
        if (a.names == Names::recovered &&
            !std::ranges::equal(a.layers, b.layers, {}, &MeasuredLayer::name, &MeasuredLayer::name)) {
            matched.note =
                "The layer names were recovered and the two lists differ, so one name may stand for "
                "different layers. Compile with profiling to get the model's own names.";
        }
        return matched;
    }
    if (b.names == Names::intel_trace) return match_with_trace(a, b);
    if (a.names != Names::intel_trace) return no_match();
    MatchedLayers matched = match_with_trace(b, a);  // NOLINT(*-suspicious-call-argument): swapped back below
    std::swap(matched.a, matched.b);
    return matched;
}

}  // namespace

MatchedLayers match_layers(const Measurement& a, const Measurement& b) {
    MatchedLayers matched = match_as_named(a, b);
    if (a.names == Measurement::Names::recovered || b.names == Measurement::Names::recovered) return matched;
    const CommonNames common = common_names(matched.a, matched.b);
    matched.a = regrouped(matched.a, common.a);
    matched.b = regrouped(matched.b, common.b);
    if (const std::size_t count = common.guesses.size(); count > 0) {
        const auto shown = std::span(common.guesses).first(std::min<std::size_t>(count, 4));
        matched.note =
            fmt::format("Layers that OpenVINO named are matched by their operator and order: {}{}.",
                        fmt::join(shown, ", "),
                        shown.size() < count ? fmt::format(" and {} more", count - shown.size()) : "");
    }
    return matched;
}

}  // namespace vpu
