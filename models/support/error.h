#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace vpu {

/// The user's input cannot be used. The message is one sentence that names the cause and the place.
class BadInput : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
    throw BadInput(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace vpu
