#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>

namespace vpu {

/// `1 tile`, `2 tiles`.
inline std::string counted(std::int64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace vpu
