#include "sim/report/text_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "sim/io/user_text.h"

namespace vpu {
namespace {

constexpr std::size_t column_gap = 2;

std::vector<std::size_t> column_widths(const std::vector<Column>& columns, const std::vector<TextRow>& rows) {
    std::vector<std::size_t> widths;
    for (const Column& column : columns) {
        std::size_t width = column.heading.size();
        for (const TextRow& row : rows) {
            if (widths.size() < row.size())
                width = std::max(width, display_width(terminal_safe(row[widths.size()])));
        }
        widths.push_back(std::min(width, column.max_width));
    }
    const std::size_t others =
        std::accumulate(widths.begin() + 1, widths.end(), column_gap * (widths.size() - 1));
    const std::size_t room = terminal_columns - std::min(others, terminal_columns);
    widths.front() = std::min(widths.front(), std::max(room, columns.front().heading.size()));
    return widths;
}

void end_line(std::string& text) {
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
}

}  // namespace

std::string lay_out(const std::vector<Column>& columns, const std::vector<TextRow>& rows) {
    const std::vector<std::size_t> widths = column_widths(columns, rows);
    std::string text;
    const auto add_cell = [&](std::size_t column, std::string_view content) {
        const std::string cell = shortened(content, widths[column]);
        const std::string padding(widths[column] - display_width(cell), ' ');
        text += columns[column].kind == Column::Kind::number ? padding + cell : cell + padding;
        text.append(column_gap, ' ');
    };
    for (std::size_t column = 0; column < columns.size(); ++column) add_cell(column, columns[column].heading);
    end_line(text);
    for (const TextRow& row : rows) {
        const bool overflows = display_width(terminal_safe(row.front())) > widths.front();
        if (overflows) text += terminal_safe(row.front()) + '\n';
        add_cell(0, overflows ? std::string_view() : row.front());
        for (std::size_t column = 1; column < row.size(); ++column) add_cell(column, row[column]);
        end_line(text);
    }
    return text;
}

std::string wrapped(std::string_view lead, std::string_view text) {
    const std::size_t room = terminal_columns - lead.size();
    std::string lines(lead);
    std::size_t used = 0;
    while (!text.empty()) {
        const std::size_t space = std::min(text.find(' '), text.size());
        const std::string word = terminal_safe(text.substr(0, space));
        const std::size_t width = display_width(word);
        text.remove_prefix(std::min(space + 1, text.size()));
        if (used + width > room) {
            end_line(lines);
            // A long name stays whole, and takes the margin too.
            lines.append(std::min(lead.size(), terminal_columns - std::min(width, terminal_columns)), ' ');
            used = 0;
        }
        lines += word + ' ';
        used += width + 1;
    }
    end_line(lines);
    return lines;
}

std::string fact(std::string_view label, std::string_view text) {
    return wrapped(fmt::format("{:<12}", label), text);
}

std::string one_decimal(double value) { return fmt::format("{:.1f}", value); }

std::string size_text(std::uint64_t bytes) {
    const auto size = static_cast<double>(bytes);
    if (bytes < 1000) return fmt::format("{} B", bytes);
    if (size >= 1e9) return fmt::format("{:.2f} GB", size / 1e9);
    return bytes < 1000'000 ? fmt::format("{:.1f} kB", size / 1e3) : fmt::format("{:.1f} MB", size / 1e6);
}

}  // namespace vpu
