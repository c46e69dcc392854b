#pragma once

#include <nlohmann/json.hpp>

namespace vpu {

/// One line, with its end. Bytes that are not UTF-8 are replaced.
inline std::string json_line(const nlohmann::json& value) {
    return value.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace vpu
