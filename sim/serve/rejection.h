#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace vpu {

/// Why the server will not or cannot do what a request asks. It becomes the answer.
struct Rejection : std::runtime_error {
    Rejection(int http_status, std::string short_cause, const std::string& message,
              std::optional<double> broken_limit = std::nullopt)
        : runtime_error(message), status(http_status), cause(std::move(short_cause)), limit(broken_limit) {}

    int status;
    std::string cause;  ///< one word for programs; for a limit, its name
    std::optional<double> limit;
    std::vector<std::string> missing;  ///< the SHA-256 of each file to upload first
};

}  // namespace vpu
