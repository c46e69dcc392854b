#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "sim/io/csv_writer.h"
#include "sim/io/user_text.h"
#include "sim/report/document.h"
#include "sim/report/studies.h"
#include "sim/report/text_layout.h"

namespace vpu {
namespace {

constexpr int sweep_schema = 1;

bool has_figures(const SweepRow& row) { return row.outcome && row.outcome->error.empty(); }

std::string error_of(const SweepRow& row) { return row.outcome ? row.outcome->error : ""; }

std::optional<double> figure_of(const SweepRow& row, std::string_view name) {
    return row.outcome ? find_metric(row.outcome->figures, name) : std::nullopt;
}

std::string notices_of(const SweepRow& row) {
    return row.outcome ? fmt::format("{}", fmt::join(row.outcome->notices, " ")) : "";
}

/// In the order in which the rows first have them.
std::vector<std::string> figure_names(const Sweep& sweep) {
    std::vector<std::string> names;
    std::set<std::string_view> seen;
    for (const SweepRow& row : sweep.rows()) {
        if (!row.outcome) continue;
        for (const auto& [name, value] : row.outcome->figures) {
            if (seen.insert(name).second) names.push_back(name);
        }
    }
    return names;
}

std::vector<std::string> column_names(const Sweep& sweep) {
    std::vector<std::string> names{"point", "input"};
    for (const auto& more : {sweep.keys(), figure_names(sweep), {"notices", "error"}})
        names.insert(names.end(), more.begin(), more.end());
    return names;
}

void add_settings(Document& fields, const std::vector<Setting>& settings) {
    for (const Setting& setting : settings)
        fields[setting.key] = std::visit([](const auto& value) { return Document(value); }, setting.value);
}

Document json_row(const SweepRow& row) {
    Document fields{{"point", row.point}, {"input", row.input}};
    add_settings(fields, row.settings);
    if (!row.outcome) return fields;
    for (const auto& [name, value] : row.outcome->figures)
        fields[name] = name.ends_with("_bytes") ? Document(std::llround(value)) : Document(value);
    fields["notices"] = notices_of(row);
    fields["error"] = has_figures(row) ? Document() : Document(error_of(row));
    return fields;
}

/// Times and rates, as opposed to costs.
bool is_timing(std::string_view name) {
    return name.ends_with("_us") || name.ends_with("_ms") || name.ends_with("_fps");
}

/// Their goals, and the worst of each budgeted figure.
Metrics figures_of(const Goal& goal, const Design& design) {
    Metrics figures;
    for (std::size_t i = 0; i < goal.figures.size(); ++i)
        figures.push_back({goal.figures[i], design.scores[i]});
    for (std::size_t i = 0; i < goal.budgets.size(); ++i)
        figures.push_back({"worst_" + goal.budgets[i].name, design.worst[i]});
    return figures;
}

Document json_design(const Goal& goal, const Design& design) {
    Document fields{{"design", design.number}};
    add_settings(fields, design.settings);
    for (const auto& [name, value] : figures_of(goal, design)) fields[name] = value;
    return fields;
}

std::string figure_cell(std::string_view name, double value) {
    return fmt::format("{:.{}f}", value,
                       name.ends_with("_w")                              ? 3
                       : name.ends_with("_ms") || name.ends_with("_mm2") ? 2
                                                                         : 1);
}

std::string points_text(const Sweep& sweep) {
    constexpr std::size_t most_figures = 3;
    std::vector<std::string> figures = figure_names(sweep);
    std::erase_if(figures, [](const std::string& name) { return !is_timing(name) || name == "firmware_us"; });
    figures.resize(std::min(figures.size(), most_figures));
    if (!figures.empty()) figures.insert(figures.end(), {"energy_uj", "power_w", "area_mm2"});

    std::vector<Column> columns{{"input"}, {"point", Column::Kind::number}};
    for (const auto& names : {sweep.keys(), figures}) {
        for (const std::string& name : names) columns.push_back({name, Column::Kind::number});
    }
    std::vector<TextRow> lines;
    for (const SweepRow& row : sweep.rows()) {
        TextRow& cells = lines.emplace_back(TextRow{row.input, std::to_string(row.point)});
        for (const Setting& setting : row.settings) cells.push_back(setting.text());
        for (const std::string& name : figures) {
            const std::optional<double> value = figure_of(row, name);
            cells.push_back(value ? figure_cell(name, *value) : has_figures(row) ? "" : "failed");
        }
    }
    if (sweep.files().size() == 1) {
        columns.erase(columns.begin());
        for (TextRow& cells : lines) cells.erase(cells.begin());
    }
    return lay_out(columns, lines);
}

/// Whether some points differ in this key alone, and all that do have the same timing.
bool changes_nothing(const Sweep& sweep, std::size_t axis) {
    std::map<std::string, const PointResult*> first_alike;
    bool compared = false;
    for (const SweepRow& row : sweep.rows()) {
        if (!row.outcome || !has_figures(row)) continue;
        std::string others = row.input;
        for (std::size_t i = 0; i < row.settings.size(); ++i)
            others += '\n' + (i == axis ? "" : row.settings[i].text());
        const auto [first, is_new] = first_alike.emplace(others, &*row.outcome);
        if (is_new) continue;
        compared = true;
        for (const auto& [name, value] : row.outcome->figures) {
            if (is_timing(name) && find_metric(first->second->figures, name) != value) return false;
        }
    }
    return compared;
}

}  // namespace

std::string sweep_csv(const Sweep& sweep) {
    const std::vector<std::string> figures = figure_names(sweep);
    CsvWriter csv;
    csv.cells(column_names(sweep)).end_row();
    for (const SweepRow& row : sweep.rows()) {
        csv.number(static_cast<double>(row.point)).text(terminal_safe(row.input));
        for (const Setting& setting : row.settings) csv.cells({terminal_safe(setting.text())});
        for (const std::string& name : figures) csv.number(figure_of(row, name).value_or(NAN));
        csv.text(terminal_safe(notices_of(row))).text(terminal_safe_lines(error_of(row))).end_row();
    }
    return csv.str();
}

std::string sweep_json(const Sweep& sweep) {
    Document files = Document::object();
    for (const auto& [input, paths] : sweep.files()) {
        for (const std::string& path : paths) files[valid_utf8(input)].push_back(path);
    }
    Document head{{"schema", sweep_schema},
                  {"keys", sweep.keys()},
                  {"figures", figure_names(sweep)},
                  {"files", files},
                  {"notices", sweep_notices(sweep)}};
    if (!sweep.goal().figures.empty())
        head.update({{"goal", sweep.goal().figures}, {"best", Document::array()}});
    for (const Design& design : sweep.best()) head["best"].push_back(json_design(sweep.goal(), design));
    return json_document(std::move(head), "rows", sweep.rows().size(),
                         [&](std::size_t row) { return json_row(sweep.rows()[row]); });
}

std::string best_designs_text(const Sweep& sweep) {
    if (sweep.best().empty()) return {};
    std::vector<Column> columns{{"design", Column::Kind::number}};
    for (const std::string& key : sweep.keys()) columns.push_back({key, Column::Kind::number});
    for (const Metric& figure : figures_of(sweep.goal(), sweep.best().front()))
        columns.push_back({figure.name, Column::Kind::number});
    std::vector<TextRow> lines;
    for (const Design& design : sweep.best()) {
        TextRow& cells = lines.emplace_back(TextRow{std::to_string(design.number)});
        for (const Setting& setting : design.settings) cells.push_back(setting.text());
        for (const auto& [name, value] : figures_of(sweep.goal(), design))
            cells.push_back(figure_cell(name, value));
    }
    const std::size_t inputs = sweep.files().size();
    return fmt::format("The best designs{}:\n",
                       inputs > 1 ? ", by their geometric means over the inputs" : "") +
           lay_out(columns, lines);
}

std::string sweep_text(const Sweep& sweep) {
    if (sweep.searches()) return best_designs_text(sweep);
    return points_text(sweep) + (sweep.best().empty() ? "" : '\n' + best_designs_text(sweep));
}

std::vector<std::string> sweep_notices(const Sweep& sweep) {
    constexpr std::array<std::string_view, 3> compiled_for{"tiles", "cmx.size_kib", "barrier.per_tile"};
    const std::vector<std::string> keys = sweep.keys();
    std::vector<std::string> notices;
    for (std::size_t axis = 0; axis < keys.size(); ++axis) {
        if (is_of_energy_or_area(keys[axis]) || sweep.searches() || !changes_nothing(sweep, axis)) continue;
        const bool needs_compiler = std::ranges::count(compiled_for, keys[axis]) > 0;
        notices.push_back(fmt::format(
            "No time or rate changes with {}{}.", keys[axis],
            needs_compiler ? ": a blob uses only what it was compiled for, so recompile to use more" : ""));
    }
    return notices;
}

std::vector<std::string> sweep_failures(const Sweep& sweep) {
    constexpr std::size_t most_causes = 5;
    std::vector<std::string> lines;
    std::set<std::string> causes;
    std::size_t failed = 0;
    for (const SweepRow& row : sweep.rows()) {
        if (error_of(row).empty()) continue;
        ++failed;
        const std::string cause = row.input + ": " + error_of(row);
        if (causes.size() < most_causes && causes.insert(cause).second)
            lines.push_back(terminal_safe(fmt::format("point {}: {}", row.point, cause)));
    }
    if (failed > 0) lines.push_back(fmt::format("{} of {} points failed", failed, sweep.rows().size()));
    if (!sweep.goal().figures.empty() && sweep.best().empty())
        lines.emplace_back(sweep.goal().budgets.empty() ? "no design has figures for every input"
                                                        : "no design that was tried keeps the budgets");
    return lines;
}

}  // namespace vpu
