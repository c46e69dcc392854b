#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace vpu {

/// Why the server will not or cannot do what a request asks. It becomes the answer.
struct Rejection : std::runtime_error {
    template <typename... Args>
    Rejection(int http_status, std::string short_cause, fmt::format_string<Args...> message, Args&&... args)
        : runtime_error(fmt::format(message, std::forward<Args>(args)...)),
          status(http_status),
          cause(std::move(short_cause)) {}

    int status;
    std::string cause;                 ///< one word for programs; for a limit, its name
    std::vector<std::string> missing;  ///< the SHA-256 of each file to upload first
};

}  // namespace vpu
