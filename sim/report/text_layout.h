#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace vpu {

constexpr std::size_t terminal_columns = 110;

struct Column {
    enum class Kind : std::uint8_t { text, number };

    std::string heading;
    Kind kind = Kind::text;
    std::size_t max_width = terminal_columns;
};

inline Column number_column(std::string heading) { return {std::move(heading), Column::Kind::number}; }

std::string one_decimal(double value);

using TextRow = std::vector<std::string>;

/// Aligns cells under their headings. Where a line would be too long, its first cell goes on a line of its
/// own, so that names stay whole. Cells may hold any bytes.
std::string lay_out(const std::vector<Column>& columns, const std::vector<TextRow>& rows);

/// Breaks text at spaces into lines that fit. The first begins with `lead`, and the rest align with it.
std::string wrapped(std::string_view lead, std::string_view text);

/// A label, and its text beside it.
std::string fact(std::string_view label, std::string_view text);

/// As in `3.2 MB`.
std::string size_text(std::uint64_t bytes);

}  // namespace vpu
