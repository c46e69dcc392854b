#include <fmt/core.h>

#include <algorithm>

#include "sim/io/user_text.h"
#include "sim/report/change_output.h"
#include "sim/report/studies.h"

namespace vpu {
namespace {

constexpr int diff_schema = 1;

std::string layer_changes_text(const Comparison& comparison, bool all) {
    constexpr std::size_t most_rows = 25;
    const auto count = [&](std::string_view status) {
        return static_cast<std::size_t>(std::ranges::count(comparison.layers, status, &Change::status));
    };
    const std::size_t moved = comparison.layers.size() - count("same");
    const std::size_t shown = all ? comparison.layers.size() : std::min(moved, most_rows);
    std::string text;
    if (shown > 0) {
        text = change_table(fmt::format("Layer ({})", comparison.layer_metric), "A", "B",
                            std::span(comparison.layers).first(shown)) +
               '\n';
    }
    text += fmt::format("Layers: {} changed, {} added, {} removed, {} the same.", count("changed"),
                        count("added"), count("removed"), count("same"));
    if (shown < moved)
        text += fmt::format(" These are the {} largest changes; --all shows every layer.", shown);
    return text + '\n';
}

std::string output_changes_text(const std::vector<OutputChange>& outputs) {
    std::vector<TextRow> rows;
    std::string details;
    for (const auto& [name, status, error] : outputs) {
        rows.push_back({name, error ? fmt::format("{:.3g}", error->relative_l2) : "",
                        error ? fmt::format("{:.3g}", error->max_absolute) : "", std::string(status)});
        if (error && !error->wrong_part.empty()) details += wrapped("", name + ": " + error->wrong_part);
    }
    return lay_out({{"Output"}, number_column("Relative L2 error"), number_column("At most apart"), {""}},
                   rows) +
           details + '\n';
}

Document output_changes_json(const std::vector<OutputChange>& outputs) {
    Document rows = Document::array();
    for (const auto& [name, status, error] : outputs) {
        rows.push_back({{"name", name},
                        {"relative_l2_error", error ? Document(error->relative_l2) : Document()},
                        {"max_absolute_error", error ? Document(error->max_absolute) : Document()},
                        {"status", status}});
    }
    return rows;
}

std::string side_heading(std::string_view letter, const DiffSide& side) {
    return fmt::format("{}  {} ({})\n", letter, terminal_safe(side.path),
                       terminal_safe(side.measurement.description));
}

Document side_json(const DiffSide& side) {
    return {{"path", side.path},
            {"description", side.measurement.description},
            {"notices", side.measurement.notices}};
}

}  // namespace

std::string diff_text(const DiffSide& a, const DiffSide& b, const Comparison& comparison, bool all) {
    std::string text = side_heading("A", a) + side_heading("B", b) + '\n';
    text += change_table("Total", "A", "B", comparison.totals) + '\n';
    if (!comparison.outputs.empty()) text += output_changes_text(comparison.outputs);
    if (!comparison.layers.empty()) text += layer_changes_text(comparison, all);
    for (const std::string& note : comparison.notes) text += wrapped("Note: ", note);
    for (const std::string& notice : a.measurement.notices) text += wrapped("Note on A: ", notice);
    for (const std::string& notice : b.measurement.notices) text += wrapped("Note on B: ", notice);
    return text;
}

std::string diff_json(const DiffSide& a, const DiffSide& b, const Comparison& comparison) {
    return json_document({{"schema", diff_schema},
                          {"a", side_json(a)},
                          {"b", side_json(b)},
                          {"totals", changes_json(comparison.totals, "a", "b")},
                          {"outputs", output_changes_json(comparison.outputs)},
                          {"layer_metric", comparison.layer_metric},
                          {"matched_by", comparison.matched_by},
                          {"moved_to_cpu", comparison.moved_to_cpu.names},
                          {"notes", comparison.notes},
                          {"layers", changes_json(comparison.layers, "a", "b")}});
}

}  // namespace vpu
