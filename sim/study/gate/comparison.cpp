#include "sim/study/gate/comparison.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "models/support/error.h"
#include "models/support/words.h"
#include "sim/study/gate/layer_matching.h"

namespace vpu {
namespace {

std::vector<Change> side_by_side(const Metrics& a, const Metrics& b) {
    std::vector<Change> changes;
    std::map<std::string_view, std::size_t> places;
    const auto change_of = [&](const Metric& metric) -> Change& {
        const auto [place, is_new] = places.try_emplace(metric.name, changes.size());
        if (is_new) changes.push_back({metric.name});
        return changes[place->second];
    };
    for (const Metric& metric : a) change_of(metric).a = metric.value;
    for (const Metric& metric : b) change_of(metric).b = metric.value;
    return changes;
}

Metrics with_busy_times(const Measurement& measured) {
    if (!find_metric(measured.metrics, "device_us")) return measured.metrics;  // a scenario has no layers
    MeasuredLayer sum;
    for (const MeasuredLayer& layer : measured.layers) sum.add_times(layer);
    Metrics metrics = measured.metrics;
    metrics.push_back({"dpu_busy_us", as_stored(sum.dpu_us)});
    metrics.push_back({"shave_busy_us", as_stored(sum.shave_us)});
    metrics.push_back({"dma_busy_us", as_stored(sum.dma_us)});
    return metrics;
}

Metrics by_layer(const std::vector<MeasuredLayer>& layers, std::string_view metric) {
    Metrics values;
    for (const MeasuredLayer& layer : layers) {
        const std::optional<double> value = find_metric(layer.metrics(), metric);
        if (!value)
            refuse("one side, such as a trace or a board, has no {} for its layers to be compared by",
                   metric);
        values.push_back({layer.name, *value});
    }
    return values;
}

std::vector<OutputChange> output_changes(const std::vector<Tensor>& a, const std::vector<Tensor>& b,
                                         double tolerance) {
    if (a.empty() || b.empty()) return {};
    std::vector<OutputChange> changes;
    for (const Tensor& own : a) {
        OutputChange& change = changes.emplace_back(OutputChange{own.name, "removed"});
        const auto other = std::ranges::find(b, own.name, &Tensor::name);
        if (other == b.end()) continue;
        const OutputError& error = change.error.emplace(output_error(*other, own, tolerance));
        change.status = error.max_absolute == 0 ? "same" : error.matches() ? "close" : "changed";
    }
    for (const Tensor& own : b) {
        if (std::ranges::count(a, own.name, &Tensor::name) == 0) changes.push_back({own.name, "added"});
    }
    return changes;
}

}  // namespace

std::optional<double> Change::percent() const {
    if (!a || !b || *a == 0) return std::nullopt;
    return as_stored(100 * amount() / *a);
}

std::string_view Change::status() const {
    if (!a) return "added";
    if (!b) return "removed";
    return amount() == 0 ? "same" : "changed";
}

Comparison compare(const Measurement& a, const Measurement& b, std::string_view layer_metric,
                   double tolerance) {
    const MatchedLayers matched = match_layers(a, b);
    Comparison comparison{
        .totals = side_by_side(with_busy_times(a), with_busy_times(b)),
        .layer_metric = std::string(layer_metric),
        .matched_by = matched.method,
        .layers = side_by_side(by_layer(matched.a, layer_metric), by_layer(matched.b, layer_metric)),
        .outputs = output_changes(a.outputs, b.outputs, tolerance),
        .moved_to_cpu = moved_to_cpu(a, b)};
    std::erase_if(comparison.totals, [](const Change& total) { return !total.a || !total.b; });
    std::ranges::stable_sort(comparison.layers, std::greater(), [](const Change& layer) {
        return std::pair(std::abs(layer.amount()), layer.status() != "same");
    });
    if (!matched.note.empty()) comparison.notes.push_back(matched.note);
    const auto has_computed = [](const Measurement& side) {
        return !side.outputs.empty() || !side.output_names.empty();
    };
    if (comparison.outputs.empty() && (has_computed(a) || has_computed(b))) {
        comparison.notes.emplace_back(
            "To compare the outputs too, give --input for a side that runs, and for a report --outputs-a or "
            "--outputs-b, with its --output-dir.");
    }
    if (const MovedToCpu& moved = comparison.moved_to_cpu; moved.count > 0)
        comparison.notes.push_back(moved.text() + ", whose work the NPU's figures now leave out.");
    if (const std::size_t count = moved_to_cpu(b, a).count; count > 0) {
        comparison.notes.push_back(
            fmt::format("{} left the CPU, whose work the NPU's figures may now include.",
                        counted(static_cast<std::int64_t>(count), "node")));
    }
    return comparison;
}

}  // namespace vpu
