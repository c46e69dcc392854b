#include "sim/serve/connection.h"

#include <netinet/tcp.h>

#include <charconv>

namespace vpu {

std::pair<std::string, int> split_authority(std::string_view text) {
    std::uint16_t port = 80;
    if (const std::size_t colon = text.rfind(':'); colon != text.npos && !text.ends_with(']')) {
        const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), port);
        if (error != std::errc{} || end != text.end() || port == 0) return {};
        text = text.substr(0, colon);
    }
    const bool has_brackets = text.starts_with('[') && text.ends_with(']');
    if (has_brackets) text = text.substr(1, text.size() - 2);
    const std::string_view marks = has_brackets ? ":.%" : "-._";
    const auto fits = [&](char c) {
        return std::isalnum(c, std::locale::classic()) || marks.find(c) != marks.npos;
    };
    return {std::string(std::ranges::all_of(text, fits) ? text : ""), port};
}

Connection::Connection(Socket socket, Patience patience, int stop)
    : socket_(std::move(socket)), patience_(std::move(patience)), allowance_(patience_.idle), stop_(stop) {
    received_.reserve(received_.max_size());
    ErrorCode ignored;
    std::ignore = socket_.non_blocking(true, ignored);
    std::ignore = socket_.set_option(Tcp::no_delay(true), ignored);
    // Nothing is sent while a job runs. Probes find within a minute that the other machine is gone.
    std::ignore = socket_.set_option(Socket::keep_alive(true), ignored);
    for (const auto& [option, value] : {std::pair(TCP_KEEPIDLE, 20), {TCP_KEEPINTVL, 10}, {TCP_KEEPCNT, 4}})
        setsockopt(socket_.native_handle(), IPPROTO_TCP, option, &value, sizeof value);
}

void Connection::require_http(const ErrorCode& error) {
    if (!error) return;
    if (error == http::error::header_limit || error == http::error::buffer_overflow)
        throw ConnectionError(431, "head_bytes", "the message's head has more than {} bytes",
                              http_head_bytes);
    if (error == http::error::end_of_stream || error == http::error::partial_message)
        throw ConnectionError(400, "dropped", "the connection was closed before the message's end");
    if (error.category() == boost::system::system_category())
        throw ConnectionError(400, "dropped", "the connection was lost: {}", error.message());
    throw ConnectionError(400, "bad_http", "this is not HTTP: {}", error.message());
}

/// Asio's blocking calls take no time limit.
bool Connection::is_ready(short events, Seconds time, int other) {
    std::array<pollfd, 3> watched{{{socket_.native_handle(), events}, {stop_, POLLIN}, {other, POLLIN}}};
    poll(watched.data(), watched.size(), static_cast<int>(std::ceil(std::max(time.count(), 0.0) * 1000)));
    if (watched[1].revents != 0) throw ConnectionError(503, "stopping", "the server is stopping");
    return watched[0].revents != 0;
}

void Connection::wait_for(short events) {
    const auto start = std::chrono::steady_clock::now();
    const bool is_in_time = is_ready(events, allowance_);
    allowance_ -= std::chrono::steady_clock::now() - start;
    if (!is_in_time && allowance_ <= Seconds(0))
        throw ConnectionError(408, "idle_seconds", "{}", patience_.complaint);
}

std::size_t Connection::earn(std::size_t bytes) {
    allowance_ = std::min(patience_.idle, allowance_ + Seconds(bytes / patience_.slowest_bytes_per_s));
    return bytes;
}

void Connection::write(std::string_view bytes) {
    for (ErrorCode error; !bytes.empty();) {
        if (error) wait_for(POLLOUT);
        bytes.remove_prefix(earn(socket_.write_some(asio::buffer(bytes), error)));
        if (error != asio::error::would_block) require_http(error);
    }
}

void Connection::watch(Seconds time, int other) {
    if (is_ready(POLLRDHUP, time, other)) throw ConnectionError(400, "dropped", "the connection was closed");
}

void Connection::linger() {
    constexpr Seconds longest_silence(2);
    const auto end = std::chrono::steady_clock::now() + patience_.idle;
    ErrorCode error;
    if (socket_.shutdown(Socket::shutdown_send, error)) return;
    received_.clear();
    try {
        while (!error && std::chrono::steady_clock::now() < end && is_ready(POLLIN, longest_silence))
            socket_.read_some(received_.prepare(received_.max_size()), error);
    } catch (const ConnectionError&) {
        return;  // The server is stopping.
    }
}

}  // namespace vpu
