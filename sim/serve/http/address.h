#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace vpu {

struct HostAndPort {
    std::string host;  ///< an IPv6 address has no brackets here
    int port = 80;

    /// As in a URL or a `Host` header: `name`, `name:port` or `[::1]:port`.
    static std::optional<HostAndPort> parse(std::string_view text);
    /// Refuses all but `http://HOST[:PORT]`.
    static HostAndPort of_url(std::string_view url);

    [[nodiscard]] std::string text() const;
    [[nodiscard]] std::string url() const { return "http://" + text(); }
};

/// Whether the text is a numeric address that only this machine can reach. No name is looked up.
bool is_loopback_address(const std::string& text);

}  // namespace vpu
