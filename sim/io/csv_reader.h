#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace vpu {

struct CsvLayout;

/// Cells by column name, compared as `fold_name` spells it. Each getter refuses what it cannot give, naming
/// file, line and column.
class CsvRow {
public:
    CsvRow(std::shared_ptr<const CsvLayout> layout, int line, std::vector<std::string> cells);

    /// `file:line`
    [[nodiscard]] std::string place() const;
    /// As in the file, without quotes and outer blanks; one for each heading.
    [[nodiscard]] const std::vector<std::string>& cells() const { return cells_; }

    /// Whether the column exists and this row's cell is filled.
    [[nodiscard]] bool has(std::string_view column) const;
    [[nodiscard]] const std::string& text(std::string_view column) const;
    [[nodiscard]] bool flag(std::string_view column) const;
    [[nodiscard]] double number(std::string_view column, double min = std::numeric_limits<double>::lowest(),
                                double max = std::numeric_limits<double>::max()) const;
    [[nodiscard]] std::int64_t integer(std::string_view column, std::int64_t min, std::int64_t max) const;

    /// Refuses `1,400` and `1.400` where the file leaves open whether that is a thousand and more.
    void require_unambiguous(std::string_view column) const;

    /// Refuses with "file:line: column 'name' problem".
    [[noreturn]] void reject(std::string_view column, std::string_view problem) const;

private:
    [[nodiscard]] std::string with_decimal_point(std::string_view column, bool is_whole) const;

    std::shared_ptr<const CsvLayout> layout_;
    int line_;
    std::vector<std::string> cells_;
};

/// A table with headings, as spreadsheets and people save it: separated by commas, semicolons, tabs or bars,
/// perhaps with a `sep=` line or a title above it, and with blank rows anywhere.
class CsvTable {
public:
    /// `-` is standard input.
    static CsvTable read_file(const std::string& path);
    static CsvTable parse(std::string_view text, const std::string& source);

    /// As in the file.
    [[nodiscard]] const std::vector<std::string>& header() const;
    [[nodiscard]] bool has_column(std::string_view column) const;
    [[nodiscard]] const std::vector<CsvRow>& rows() const { return rows_; }

private:
    std::shared_ptr<const CsvLayout> layout_;
    std::vector<CsvRow> rows_;
};

}  // namespace vpu
