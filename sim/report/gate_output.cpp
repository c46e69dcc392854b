#include <fmt/format.h>

#include <algorithm>

#include "sim/io/user_text.h"
#include "sim/report/change_output.h"
#include "sim/report/markup.h"
#include "sim/report/studies.h"

namespace vpu {
namespace {

constexpr int gate_schema = 1;

std::vector<Column> check_columns() {
    constexpr auto number = Column::Kind::number;
    return {{"Entry"},
            {"Check", Column::Kind::text, 36},
            {"Baseline", number},
            {"Now", number},
            {"Change", number},
            {"Result"}};
}

std::vector<TextRow> check_rows(const GateResult& result) {
    std::vector<TextRow> rows;
    for (const EntryResult& entry : result.entries) {
        if (entry.checks.empty())
            rows.push_back({entry.name, "", "", "", "", std::string(name(entry.verdict))});
        for (const CheckResult& check : entry.checks) {
            const Change& change = check.change;
            rows.push_back({&check == entry.checks.data() ? entry.name : "", change.name,
                            figure_text(change.a), figure_text(change.b),
                            change.percent() ? change_row(change).back() : "",
                            std::string(name(check.verdict))});
        }
    }
    return rows;
}

std::vector<std::string> entry_messages(const EntryResult& entry) {
    std::vector<std::string> lines = entry.problems;
    for (const CheckResult& check : entry.checks) {
        if (!check.message.empty()) lines.push_back(check.message);
    }
    lines.insert(lines.end(), entry.notes.begin(), entry.notes.end());
    return lines;
}

std::span<const Change> largest_moves(const EntryResult& entry) {
    constexpr std::size_t most = 8;
    return std::span(entry.moved_layers).first(std::min(most, entry.moved_layers.size()));
}

std::string moves_heading(const EntryResult& entry) {
    return fmt::format("Layers that moved ({}, {} of {})", entry.layer_metric, largest_moves(entry).size(),
                       entry.moved_layers.size());
}

std::string entry_details(const EntryResult& entry) {
    std::string text;
    for (const std::string& line : entry_messages(entry)) text += "- " + terminal_safe(line) + '\n';
    if (!entry.moved_layers.empty())
        text += change_table(moves_heading(entry), "Baseline", "Now", largest_moves(entry));
    return text;
}

std::string markdown_table(const std::vector<Column>& columns, const std::vector<TextRow>& rows) {
    std::string text = "|";
    for (const Column& column : columns) text += ' ' + as_markdown_text(column.heading) + " |";
    text += "\n|";
    for (const Column& column : columns) text += column.kind == Column::Kind::number ? "--:|" : "---|";
    for (const TextRow& row : rows) {
        text += "\n|";
        for (const std::string& cell : row) text += ' ' + as_markdown_text(cell) + " |";
    }
    return text + '\n';
}

std::string markdown_moves(const EntryResult& entry) {
    constexpr auto number = Column::Kind::number;
    std::vector<TextRow> rows;
    for (const Change& layer : largest_moves(entry)) rows.push_back(change_row(layer));
    return markdown_table(
        {{moves_heading(entry)}, {"Baseline", number}, {"Now", number}, {"Change", number}, {"%", number}},
        rows);
}

/// Test cases, and the counts that their enclosing element states.
struct JunitCases {
    std::string xml;
    int tests = 0, failures = 0, errors = 0;

    void add(const EntryResult& entry, const std::string& title, Verdict verdict,
             const std::string& message) {
        ++tests;
        xml += fmt::format(R"(    <testcase classname="{}" name="{}">)", as_xml_text(entry.name),
                           as_xml_text(title));
        if (fails(verdict)) {
            ++(verdict == Verdict::error ? errors : failures);
            xml += fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)",
                               verdict == Verdict::error ? "error" : "failure", name(verdict),
                               as_xml_text(message), escaped_lines(entry_details(entry)));
        } else if (!message.empty()) {
            xml += fmt::format("<system-out>{}</system-out>", as_xml_text(message));
        }
        xml += "</testcase>\n";
    }

    [[nodiscard]] std::string attributes(const std::string& title) const {
        return fmt::format(R"(name="{}" tests="{}" failures="{}" errors="{}")", as_xml_text(title), tests,
                           failures, errors);
    }

    static std::string escaped_lines(std::string_view text) {
        std::string lines;
        for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;
             text.remove_prefix(end + 1))
            lines += as_xml_text(text.substr(0, end)) + '\n';
        return lines;
    }
};

Document check_json(const CheckResult& result) {
    const Check& check = result.check;
    return {{"metric", check.metric},
            {"layer", or_null(check.layer)},
            {"result", name(result.verdict)},
            {"baseline", or_null(result.change.a)},
            {"value", or_null(result.change.b)},
            {"change_percent", or_null(result.change.percent())},
            {"tolerance_percent", or_null(check.tolerance_percent)},
            {"tolerance_absolute", or_null(check.tolerance_absolute)},
            {"min", or_null(check.min)},
            {"max", or_null(check.max)},
            {"message", result.message}};
}

}  // namespace

std::string gate_text(const GateResult& result) {
    std::string text = lay_out(check_columns(), check_rows(result));
    for (const EntryResult& entry : result.entries) {
        if (const std::string details = entry_details(entry); !details.empty())
            text += fmt::format("\n{}: {}\n{}", terminal_safe(entry.name), name(entry.verdict), details);
    }
    return text + '\n' + terminal_safe(result.summary) + '\n';
}

std::string gate_markdown(const GateResult& result) {
    std::string text =
        fmt::format("## KPI gate: {}\n\n**{}**\n\n{}", as_markdown_text(result.suite),
                    as_markdown_text(result.summary), markdown_table(check_columns(), check_rows(result)));
    for (const EntryResult& entry : result.entries) {
        const std::vector<std::string> messages = entry_messages(entry);
        if (messages.empty()) continue;
        text += fmt::format("\n### {}: {}\n\n", as_markdown_text(entry.name), name(entry.verdict));
        for (const std::string& line : messages) text += "- " + as_markdown_text(line) + '\n';
        if (!entry.moved_layers.empty()) text += '\n' + markdown_moves(entry);
    }
    return text;
}

std::string gate_junit(const GateResult& result) {
    JunitCases all;
    for (const EntryResult& entry : result.entries) {
        JunitCases cases;
        if (!entry.problems.empty()) cases.add(entry, "run", entry.verdict, entry.problems.front());
        for (const CheckResult& check : entry.checks)
            cases.add(entry, check.change.name, check.verdict, check.message);
        all.xml +=
            fmt::format("  <testsuite {}>\n{}  </testsuite>\n", cases.attributes(entry.name), cases.xml);
        all.tests += cases.tests;
        all.failures += cases.failures;
        all.errors += cases.errors;
    }
    return fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n{}</testsuites>\n",
                       all.attributes(result.suite), all.xml);
}

std::string gate_json(const GateResult& result) {
    auto entries = Document::array();
    for (const EntryResult& entry : result.entries) {
        auto checks = Document::array();
        for (const CheckResult& check : entry.checks) checks.push_back(check_json(check));
        entries.push_back({{"name", entry.name},
                           {"result", name(entry.verdict)},
                           {"problems", entry.problems},
                           {"checks", checks},
                           {"layer_metric", entry.layer_metric},
                           {"moved_layers", changes_json(entry.moved_layers, "baseline", "value")},
                           {"notes", entry.notes}});
    }
    return json_document({{"schema", gate_schema},
                          {"suite", result.suite},
                          {"passed", !fails(result.verdict)},
                          {"summary", result.summary},
                          {"entries", entries}});
}

}  // namespace vpu
