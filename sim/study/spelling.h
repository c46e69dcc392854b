#pragma once

#include <fmt/core.h>

#include <array>
#include <utility>

#include "sim/io/csv_reader.h"
#include "sim/io/text.h"

namespace vpu {

template <typename Value>
using Spelling = std::pair<std::string_view, Value>;

/// What a cell stands for, in any letter case. Refuses another word, and lists those that it knows.
template <typename Value, std::size_t Count>
Value spelled(const CsvRow& row, std::string_view column,
              const std::array<Spelling<Value>, Count>& spellings) {
    const std::string word = fold_name(row.text(column));
    for (const auto& [spelling, value] : spellings) {
        if (word == fold_name(spelling)) return value;
    }
    std::string known;
    for (const auto& spelling : spellings)
        known += fmt::format("{}{}", known.empty() ? "" : ", ", spelling.first);
    row.reject(column, fmt::format("must be one of {}, not {}", known, in_quotes(row.text(column))));
}

}  // namespace vpu
