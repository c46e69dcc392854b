#include "sim/io/csv_writer.h"

#include <fmt/core.h>

#include <cmath>

#include "sim/io/text.h"

namespace vpu {

CsvWriter& CsvWriter::text(std::string_view cell) {
    const bool like_formula = trim_blanks(cell).find_first_of("=+-@") == 0;
    return append(like_formula ? '\'' + std::string(cell) : std::string(cell));
}

CsvWriter& CsvWriter::number(double value) {
    return append(std::isfinite(value) ? fmt::format("{}", value) : "");
}

CsvWriter& CsvWriter::number(double value, int decimals) {
    return append(std::isfinite(value) ? fmt::format("{:.{}f}", value, decimals) : "");
}

CsvWriter& CsvWriter::cells(const std::vector<std::string>& cells) {
    for (const std::string& cell : cells) {
        if (parse_number(cell)) {
            append(cell);
        } else {
            text(cell);
        }
    }
    return *this;
}

void CsvWriter::end_row() {
    content_ += '\n';
    row_begun_ = false;
}

CsvWriter& CsvWriter::append(std::string_view cell) {
    if (row_begun_) content_ += ',';
    row_begun_ = true;
    // Spreadsheets in many countries also split at semicolons.
    const bool needs_quotes = cell.find_first_of(",;\t\"\r\n") != std::string_view::npos;
    if (needs_quotes) content_ += '"';
    for (const char letter : cell) content_.append(letter == '"' ? 2 : 1, letter);
    if (needs_quotes) content_ += '"';
    return *this;
}

}  // namespace vpu
