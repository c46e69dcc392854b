#include "sim/io/csv_reader.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "models/support/error.h"
#include "sim/io/csv_records.h"
#include "sim/io/text.h"
#include "sim/io/text_file.h"

namespace vpu {

/// What the rows of a table share.
struct CsvLayout {
    std::string source;
    int header_line = 0;
    std::vector<std::string> header;
    std::map<std::string, std::size_t> columns;  ///< by folded name
    char separator = ',';
    /// For each column, whether a cell can only be read with that decimal mark.
    std::vector<bool> shows_point, shows_comma;
    bool any_shows_comma = false;

    [[nodiscard]] bool has_decimal_commas() const { return any_shows_comma && separator != ','; }
};

namespace {

/// Titles above the table fill less than half as many cells as its widest early row.
std::size_t find_header_record(const std::vector<CsvRecord>& records) {
    std::vector<std::size_t> filled;
    for (std::size_t i = 0; i < std::min<std::size_t>(records.size(), 20); ++i) {
        const std::vector<std::string>& cells = records[i].cells;
        filled.push_back(cells.size() - static_cast<std::size_t>(std::ranges::count(cells, "")));
    }
    const std::size_t most = std::ranges::max(filled);
    std::size_t header = 0;
    while (2 * filled[header] < most || (filled[header] == 1 && most > 1)) ++header;
    return header;
}

CsvLayout layout_from_header(const CsvRecord& header, const std::string& source) {
    CsvLayout layout{.source = source, .header_line = header.line, .header = header.cells};
    for (std::size_t i = 0; i < header.cells.size(); ++i) {
        const std::string& name = header.cells[i];
        if (!name.empty() && !layout.columns.emplace(fold_name(name), i).second) {
            refuse("{}:{}: two columns have the heading {}", source, header.line, in_quotes(name));
        }
    }
    return layout;
}

void note_decimal_marks(const std::vector<std::string>& cells, CsvLayout& layout) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
        const std::string& cell = cells[column];
        const auto shows = [&](char mark) {
            return cell.find(mark) != std::string::npos && !could_group_thousands(cell, mark) &&
                   parse_number(cell).has_value();
        };
        if (shows('.')) layout.shows_point[column] = true;
        if (shows(',')) layout.shows_comma[column] = layout.any_shows_comma = true;
    }
}

}  // namespace

CsvTable CsvTable::read_file(const std::string& path) {
    return parse(read_text_file(path), path == "-" ? "standard input" : path);
}

CsvTable CsvTable::parse(std::string_view text, const std::string& source) {
    auto [separator, records] = split_csv_records(text, source);
    if (records.empty()) refuse("{} is empty: it needs a row of headings", source);
    const std::size_t header = find_header_record(records);
    const auto layout = std::make_shared<CsvLayout>(layout_from_header(records[header], source));
    const std::size_t columns = layout->header.size();
    layout->separator = separator;
    layout->shows_point = layout->shows_comma = std::vector<bool>(columns);

    CsvTable table;
    table.layout_ = layout;
    for (std::size_t i = header + 1; i < records.size(); ++i) {
        CsvRecord& record = records[i];
        if (record.cells == layout->header) continue;  // files joined end to end
        if (record.cells.size() > columns || record.width < columns) {
            refuse("{}:{}: the row has {} cells, but line {} has {} headings", source, record.line,
                   record.width, layout->header_line, columns);
        }
        note_decimal_marks(record.cells, *layout);
        record.cells.resize(columns);
        table.rows_.emplace_back(layout, record.line, std::move(record.cells));
    }
    return table;
}

const std::vector<std::string>& CsvTable::header() const { return layout_->header; }

bool CsvTable::has_column(std::string_view column) const {
    return layout_->columns.contains(fold_name(column));
}

CsvRow::CsvRow(std::shared_ptr<const CsvLayout> layout, int line, std::vector<std::string> cells)
    : layout_(std::move(layout)), line_(line), cells_(std::move(cells)) {}

std::string CsvRow::place() const { return fmt::format("{}:{}", layout_->source, line_); }

bool CsvRow::has(std::string_view column) const {
    const auto found = layout_->columns.find(fold_name(column));
    return found != layout_->columns.end() && !cells_[found->second].empty();
}

const std::string& CsvRow::text(std::string_view column) const {
    const auto found = layout_->columns.find(fold_name(column));
    if (found == layout_->columns.end()) {
        refuse("{}:{}: there is no column '{}'; the nearest heading is {}", layout_->source,
               layout_->header_line, column, in_quotes(nearest_name(column, layout_->header)));
    }
    return cells_[found->second];
}

bool CsvRow::flag(std::string_view column) const {
    const std::optional<bool> value = parse_flag(text(column));
    if (!value) reject(column, "must be true or false, not " + in_quotes(text(column)));
    return *value;
}

double CsvRow::number(std::string_view column, double min, double max) const {
    const std::string cell = with_decimal_point(column, false);
    if (const std::string problem = number_problem(cell, min, max); !problem.empty()) reject(column, problem);
    return parse_number(cell).value();
}

std::int64_t CsvRow::integer(std::string_view column, std::int64_t min, std::int64_t max) const {
    const std::string cell = with_decimal_point(column, true);
    if (const std::string problem = integer_problem(cell, min, max); !problem.empty())
        reject(column, problem);
    return static_cast<std::int64_t>(parse_number(cell).value());
}

void CsvRow::require_unambiguous(std::string_view column) const {
    const std::string cell = with_decimal_point(column, false);
    if (could_group_thousands(cell, ',')) reject(column, number_problem(cell, 0, 0));
}

std::string CsvRow::with_decimal_point(std::string_view column, bool is_whole) const {
    std::string cell = text(column);
    const CsvLayout& layout = *layout_;
    // Spreadsheets write semicolons where the comma is the decimal mark. Tabs come from anywhere.
    const bool may_group = is_whole ? layout.separator != ',' || layout.any_shows_comma
                                    : layout.separator == ';' || layout.has_decimal_commas();
    // Other columns settle nothing: a version such as 2025.3 has its point in every locale.
    const std::size_t index = layout.columns.at(fold_name(column));
    if (could_group_thousands(cell, '.') &&
        (layout.shows_comma[index] || (may_group && !layout.shows_point[index]))) {
        reject(column, fmt::format("is ambiguous as '{0}': save the file without thousands separators, or "
                                   "write {0}0 if that is a decimal point",
                                   cell));
    }
    if (layout.has_decimal_commas() && could_group_thousands(cell, ',')) std::ranges::replace(cell, ',', '.');
    return cell;
}

void CsvRow::reject(std::string_view column, std::string_view problem) const {
    refuse("{}: column '{}' {}", place(), column, problem);
}

}  // namespace vpu
