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
    /// Where `1.400` may be a thousand and more.
    enum class Doubt : std::uint8_t { nowhere, in_whole_numbers, everywhere } doubt = Doubt::nowhere;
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

/// Rewrites `1.400` and `1,400` as plain numbers, if other cells show which is the decimal mark.
CsvLayout::Doubt settle_thousands(const std::vector<std::string*>& cells, char separator) {
    const auto is_proven = [&](char mark) {
        return std::ranges::any_of(cells, [&](const std::string* cell) {
            return cell->find(mark) != std::string::npos && !could_group_thousands(*cell, mark) &&
                   parse_number(*cell);
        });
    };
    const bool point = is_proven('.');
    const bool comma = is_proven(',');
    if (separator == ',' && (comma || !point)) return CsvLayout::Doubt::nowhere;
    // Spreadsheets write semicolons where the comma is the decimal mark. Tabs come from anywhere.
    if (point == comma)
        return comma || separator == ';' ? CsvLayout::Doubt::everywhere : CsvLayout::Doubt::in_whole_numbers;
    for (std::string* cell : cells) {
        if (const char grouping = point ? ',' : '.'; could_group_thousands(*cell, grouping))
            std::erase(*cell, grouping);
        if (could_group_thousands(*cell, ',')) std::ranges::replace(*cell, ',', '.');
    }
    return CsvLayout::Doubt::nowhere;
}

}  // namespace

CsvTable CsvTable::read_file(const std::string& path, std::span<const std::string_view> labels) {
    return parse(read_text_file(path), path == "-" ? "standard input" : path, labels);
}

CsvTable CsvTable::parse(std::string_view text, const std::string& source,
                         std::span<const std::string_view> labels) {
    auto [separator, records] = split_csv_records(text, source);
    if (records.empty()) refuse("{} is empty: it needs a row of headings", source);
    const std::size_t header = find_header_record(records);
    const auto layout = std::make_shared<CsvLayout>(layout_from_header(records[header], source));
    const std::size_t columns = layout->header.size();

    records.erase(records.begin(), records.begin() + static_cast<std::ptrdiff_t>(header));
    // The headings recur in files that were joined end to end.
    std::erase_if(records, [&](const CsvRecord& record) { return record.cells == layout->header; });

    std::vector<std::size_t> figure_columns;
    for (const auto& [name, column] : layout->columns) {
        if (std::ranges::count(labels, name) == 0) figure_columns.push_back(column);
    }
    std::vector<std::string*> figures;
    for (CsvRecord& record : records) {
        if (record.cells.size() > columns || record.width < columns) {
            refuse("{}:{}: the row has {} cells, but line {} has {} headings", source, record.line,
                   record.width, layout->header_line, columns);
        }
        record.cells.resize(columns);
        for (const std::size_t column : figure_columns) {
            if (record.cells[column].find_first_of(".,") != std::string::npos)
                figures.push_back(&record.cells[column]);
        }
    }
    layout->doubt = settle_thousands(figures, separator);

    CsvTable table;
    table.layout_ = layout;
    for (CsvRecord& record : records) table.rows_.emplace_back(layout, record.line, std::move(record.cells));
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
    require_unambiguous(column);
    const std::string& cell = text(column);
    if (const std::string problem = number_problem(cell, min, max); !problem.empty()) reject(column, problem);
    return parse_number(cell).value();
}

std::int64_t CsvRow::integer(std::string_view column, std::int64_t min, std::int64_t max) const {
    if (layout_->doubt != CsvLayout::Doubt::nowhere) reject_grouping_point(column);
    const std::string& cell = text(column);
    if (const std::string problem = integer_problem(cell, min, max); !problem.empty())
        reject(column, problem);
    return static_cast<std::int64_t>(parse_number(cell).value());
}

void CsvRow::require_unambiguous(std::string_view column) const {
    if (layout_->doubt == CsvLayout::Doubt::everywhere) reject_grouping_point(column);
    if (could_group_thousands(text(column), ',')) reject(column, number_problem(text(column), 0, 0));
}

void CsvRow::reject_grouping_point(std::string_view column) const {
    const std::string& cell = text(column);
    if (!could_group_thousands(cell, '.')) return;
    reject(column, fmt::format("is ambiguous as '{0}': save the file without thousands separators, or write "
                               "{0}0 if that is a decimal point",
                               cell));
}

void CsvRow::reject(std::string_view column, std::string_view problem) const {
    refuse("{}: column '{}' {}", place(), column, problem);
}

}  // namespace vpu
