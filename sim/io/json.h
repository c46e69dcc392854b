#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include "models/support/error.h"

namespace vpu {

// Slow to compile, so only sources that read or write JSON include this header.

using Json = nlohmann::ordered_json;

template <typename Value>
Json or_null(const std::optional<Value>& value) {
    return value ? Json(*value) : Json();
}

/// In ASCII, so that no name can steer the terminal that shows it. Texts may hold any bytes.
std::string json_line(Json value);

/// A line for each field and for each row of a list, which reads, greps and diffs well.
std::string json_document(Json fields);

/// The same with one more list, whose rows are made one at a time, so that a million need no tree in memory.
std::string json_document(Json fields, std::string_view key, std::size_t rows,
                          const std::function<Json(std::size_t)>& row);

/// Gives `read` the parsed text. Any fault in it is refused under the name of the source.
void read_json(std::string_view text, const std::string& source,
               const std::function<void(const Json&)>& read);

const Json& list_at(const Json& object, const std::string& key);

}  // namespace vpu
