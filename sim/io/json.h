#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "models/support/error.h"

namespace vpu {

// Slow to compile, so only sources that read or write JSON include this header.

/// Its keys are sorted, since keeping their order would take quadratic time over a large object.
using Json = nlohmann::json;

/// In ASCII, so that no name can steer the terminal that shows it.
std::string json_line(const Json& value);

/// Gives `read` the parsed text. Any fault in it is refused under the name of the source.
void read_json(std::string_view text, const std::string& source,
               const std::function<void(const Json&)>& read);

const Json& list_at(const Json& object, const std::string& key);

/// A time or a rate: never negative, and small enough to be summed.
double figure_at(const Json& object, const std::string& key);

}  // namespace vpu
