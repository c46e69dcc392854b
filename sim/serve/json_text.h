#pragma once

#include <nlohmann/json.hpp>

namespace vpu {

/// One line, with its end. Bytes that are not UTF-8 are replaced. This folder's JSON has sorted keys, since
/// one that keeps their order would take quadratic time over a hostile object.
inline std::string json_text(const nlohmann::json& value) {
    return value.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace vpu
