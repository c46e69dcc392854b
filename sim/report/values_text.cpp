#include <fmt/format.h>

#include <algorithm>

#include "sim/report/table.h"

namespace vpu {
namespace {

constexpr std::size_t saturating_layers_shown = 5;

std::string overflow_text(const Analysis& analysis, const ValueSummary& values) {
    if (!values.first_overflow) return "no value was too large for fp16";
    const LayerRange& first = *std::ranges::find(values.ranges, *values.first_overflow, &LayerRange::layer);
    const auto others =
        std::ranges::count_if(values.ranges, [](const auto& r) { return r.overflowed > 0; }) - 1;
    return fmt::format("fp16 first overflows in {} ({} of {} values){}", analysis.layers[first.layer].name,
                       first.overflowed, first.written,
                       others == 0 ? "" : fmt::format(", and then in {} more of the layers", others));
}

std::string saturation_text(const Analysis& analysis, const ValueSummary& values, bool all) {
    const auto quantised = std::ranges::count(values.ranges, true, &LayerRange::quantised);
    if (quantised == 0) return {};
    std::vector<LayerRange> shown = values.ranges;
    std::erase_if(shown, [](const LayerRange& range) { return !range.quantised || range.saturated == 0; });
    std::string text = fact(
        "Saturation",
        fmt::format("{} of {} quantised layers cut values off at the end of their range{}", shown.size(),
                    quantised, !all && shown.size() > saturating_layers_shown ? "; --all lists each" : ""));
    if (shown.empty()) return text;

    const auto share = [](const LayerRange& range) {
        return static_cast<double>(range.saturated) / static_cast<double>(range.written);
    };
    std::ranges::stable_sort(shown, std::greater(), share);
    if (!all) shown.resize(std::min(shown.size(), saturating_layers_shown));
    std::vector<TextRow> rows;
    rows.reserve(shown.size());
    for (const LayerRange& range : shown) {
        rows.push_back({analysis.layers[range.layer].name, std::to_string(range.written),
                        std::to_string(range.saturated), fmt::format("{:.3f}", 100 * share(range))});
    }
    constexpr auto number = Column::Kind::number;
    return text + '\n' + lay_out({{"Layer"}, {"Values", number}, {"Saturated", number}, {"%", number}}, rows);
}

std::string output_text(const OutputSummary& output) {
    std::string text = fmt::format("{}, {} {}", output.name, output.type, fmt::join(output.shape, "x"));
    if (const auto& error = output.error) {
        text +=
            fmt::format(": {}, with a relative L2 error of {:.3g} ({:g} allowed) and at most {:.3g} apart",
                        error->matches() ? "as expected" : "NOT as expected", error->relative_l2,
                        error->tolerance, error->max_absolute);
        if (!error->wrong_part.empty()) text += "; " + error->wrong_part;
    }
    return text;
}

}  // namespace

std::string output_facts(const std::vector<OutputSummary>& outputs) {
    std::string text;
    for (const OutputSummary& output : outputs) text += fact("Output", output_text(output));
    return text;
}

std::string values_text(const Analysis& analysis, bool all) {
    if (!analysis.values) return {};
    std::string text = '\n' + output_facts(analysis.values->outputs);
    text += fact("Overflow", overflow_text(analysis, *analysis.values));
    if (const auto& layer = analysis.values->first_underflow)
        text += fact("Underflow", fmt::format("all values of {} are too small for fp16 to hold well",
                                              analysis.layers[*layer].name));
    return text + saturation_text(analysis, *analysis.values, all);
}

}  // namespace vpu
