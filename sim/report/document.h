#pragma once

#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>

namespace vpu {

/// JSON for people to read too, whose fields keep their order.
using Document = nlohmann::ordered_json;

inline double to_thousandths(double value) { return std::round(value * 1000) / 1000; }

template <typename Value>
Document or_null(const std::optional<Value>& value) {
    return value ? Document(*value) : Document();
}

/// In ASCII, so that no name can steer the terminal that shows it. Texts may hold any bytes.
std::string on_one_line(Document value);

/// A line for each field and for each row of a list, which reads, greps and diffs well.
std::string json_document(Document fields);

/// The same with one more list, whose rows are made one at a time, so that a million need no tree in memory.
std::string json_document(Document fields, std::string_view key, std::size_t rows,
                          const std::function<Document(std::size_t)>& row);

}  // namespace vpu
