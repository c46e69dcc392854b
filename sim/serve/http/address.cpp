#include "sim/serve/http/address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>

#include "models/support/error.h"

namespace vpu {

std::optional<HostAndPort> HostAndPort::parse(std::string_view text) {
    HostAndPort address;
    if (const std::size_t colon = text.rfind(':'); colon != text.npos && !text.ends_with(']')) {
        const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), address.port);
        if (error != std::errc{} || end != text.end() || address.port < 1 || address.port > 65535) return {};
        text = text.substr(0, colon);
    }
    const bool has_brackets = text.starts_with('[') && text.ends_with(']');
    address.host = has_brackets ? text.substr(1, text.size() - 2) : text;
    const std::string_view marks = has_brackets ? ":.%" : "-._";
    const auto fits = [&](unsigned char c) { return std::isalnum(c) != 0 || marks.find(c) != marks.npos; };
    if (address.host.empty() || !std::ranges::all_of(address.host, fits)) return {};
    return address;
}

HostAndPort HostAndPort::of_url(std::string_view url) {
    constexpr std::string_view scheme = "http://";
    if (url.starts_with("https://")) refuse("https is not supported; reach the server through a tunnel");
    if (url.starts_with(scheme)) {
        const std::string_view rest = url.substr(scheme.size());
        if (auto address = parse(rest.substr(0, rest.find_last_not_of('/') + 1))) return *address;
    }
    refuse("a server is named as http://HOST:PORT, not as '{}'", url);
}

std::string HostAndPort::text() const {
    return host.find(':') == host.npos ? fmt::format("{}:{}", host, port)
                                       : fmt::format("[{}]:{}", host, port);
}

bool is_loopback_address(const std::string& text) {
    if (in_addr v4{}; inet_pton(AF_INET, text.c_str(), &v4) == 1)
        return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
    in6_addr v6{};
    return inet_pton(AF_INET6, text.c_str(), &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6);
}

}  // namespace vpu
