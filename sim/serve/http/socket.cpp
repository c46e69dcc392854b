#include "sim/serve/http/socket.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <array>
#include <cmath>
#include <memory>
#include <system_error>

#include "models/support/error.h"

namespace vpu {
namespace {

using Clock = std::chrono::steady_clock;
using Addresses = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

[[noreturn]] void throw_closed(int error) {
    throw ConnectionError(ConnectionError::Kind::closed, std::generic_category().message(error));
}

Addresses look_up(const HostAndPort& address) {
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* first = nullptr;
    const int error = getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &first);
    if (error != 0) throw ConnectionError(ConnectionError::Kind::closed, gai_strerror(error));
    return {first, freeaddrinfo};
}

HostAndPort numeric_address(const void* address, socklen_t size) {
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    getnameinfo(static_cast<const sockaddr*>(address), size, host.data(), host.size(), port.data(),
                port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
    return {host.data(), static_cast<int>(std::strtol(port.data(), nullptr, 10))};
}

Descriptor open_socket(const addrinfo& address) {
    return Descriptor(socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

void set_socket_option(const Descriptor& socket, int level, int option, int value) {
    setsockopt(socket.get(), level, option, &value, sizeof value);
}

/// The socket's events; none if the time ran out or `other` woke us.
short poll_socket(int socket, short events, int stop, Seconds time, int other = -1) {
    std::array<pollfd, 3> watched{{{socket, events}, {stop, POLLIN}, {other, POLLIN}}};
    poll(watched.data(), watched.size(), static_cast<int>(std::ceil(std::max(time.count(), 0.0) * 1000)));
    if (watched[1].revents != 0)
        throw ConnectionError(ConnectionError::Kind::stopped, "the server is stopping");
    return watched[0].revents;
}

}  // namespace

Socket::Socket(Descriptor descriptor, Patience patience, int stop)
    : descriptor_(std::move(descriptor)), patience_(patience), allowance_(patience.idle), stop_(stop) {
    set_socket_option(descriptor_, IPPROTO_TCP, TCP_NODELAY, 1);
    // Nothing is sent while a job runs. Probes find within a minute that the other machine is gone.
    set_socket_option(descriptor_, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_socket_option(descriptor_, IPPROTO_TCP, TCP_KEEPIDLE, 20);
    set_socket_option(descriptor_, IPPROTO_TCP, TCP_KEEPINTVL, 10);
    set_socket_option(descriptor_, IPPROTO_TCP, TCP_KEEPCNT, 4);
}

Socket Socket::connect(const HostAndPort& address, Patience patience) {
    const Addresses addresses = look_up(address);
    int error = 0;
    for (const addrinfo* each = addresses.get(); each != nullptr; each = each->ai_next) {
        Descriptor socket = open_socket(*each);
        error = socket && ::connect(socket.get(), each->ai_addr, each->ai_addrlen) == 0 ? 0 : errno;
        if (error == EINPROGRESS) {
            socklen_t size = sizeof error;
            error = ETIMEDOUT;
            if (poll_socket(socket.get(), POLLOUT, -1, patience.idle) != 0)
                getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
        }
        if (error == 0) return {std::move(socket), patience};
    }
    throw_closed(error);
}

void Socket::wait_for(short events) {
    const auto start = Clock::now();
    const bool is_ready = poll_socket(descriptor_.get(), events, stop_, allowance_) != 0;
    allowance_ -= Clock::now() - start;
    if (!is_ready && allowance_ <= Seconds(0))
        throw ConnectionError(ConnectionError::Kind::too_slow, "the connection was silent or too slow");
}

void Socket::earn(std::size_t bytes) {
    allowance_ = std::min(patience_.idle, allowance_ + Seconds(bytes / patience_.slowest_bytes_per_s));
}

std::size_t Socket::read_some(std::span<char> buffer) {
    for (;;) {
        wait_for(POLLIN);
        if (const ssize_t size = recv(descriptor_.get(), buffer.data(), buffer.size(), 0); size >= 0) {
            earn(size);
            return size;
        }
        if (errno != EAGAIN && errno != EINTR) throw_closed(errno);
    }
}

void Socket::write(std::string_view bytes) {
    while (!bytes.empty()) {
        if (const ssize_t size = send(descriptor_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
            size >= 0) {
            earn(size);
            bytes.remove_prefix(size);
        } else if (errno == EAGAIN || errno == EINTR) {
            wait_for(POLLOUT);
        } else {
            throw_closed(errno);
        }
    }
}

void Socket::await_peer() const {
    while (poll_socket(descriptor_.get(), POLLIN, stop_, std::chrono::hours(1)) == 0) {
    }
}

void Socket::watch(Seconds time, int other) const {
    if (poll_socket(descriptor_.get(), POLLRDHUP, stop_, time, other) != 0)
        throw ConnectionError(ConnectionError::Kind::closed, "the connection was closed");
}

void Socket::linger() {
    constexpr Seconds longest_silence(2);
    shutdown(descriptor_.get(), SHUT_WR);
    std::array<char, 65536> discarded{};
    try {
        for (const auto start = Clock::now(); Clock::now() - start < patience_.idle;) {
            allowance_ = longest_silence;
            if (read_some(discarded) == 0) return;
        }
    } catch (const ConnectionError&) {
        return;  // The peer has had its chance.
    }
}

std::string address_to_bind(const std::string& host) {
    try {
        const Addresses addresses = look_up({host, 0});
        return numeric_address(addresses->ai_addr, addresses->ai_addrlen).host;
    } catch (const ConnectionError& error) {
        refuse("cannot listen on '{}': {}", host, error.what());
    }
}

Listener::Listener(HostAndPort address) : address_(std::move(address)) {
    const Addresses addresses = look_up(address_);
    descriptor_ = open_socket(*addresses);
    if (descriptor_) set_socket_option(descriptor_, SOL_SOCKET, SO_REUSEADDR, 1);
    sockaddr_storage bound{};
    socklen_t size = sizeof bound;
    if (!descriptor_ || bind(descriptor(), addresses->ai_addr, addresses->ai_addrlen) != 0 ||
        listen(descriptor(), SOMAXCONN) != 0 ||
        getsockname(descriptor(), reinterpret_cast<sockaddr*>(&bound), &size) != 0) {
        const std::string reason = std::generic_category().message(errno);
        refuse("cannot listen on {}: {}", address_.text(), reason);
    }
    address_ = numeric_address(&bound, size);
}

Descriptor Listener::accept(HostAndPort& peer) const {
    sockaddr_storage address{};
    socklen_t size = sizeof address;
    Descriptor socket(
        accept4(descriptor(), reinterpret_cast<sockaddr*>(&address), &size, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (socket) peer = numeric_address(&address, size);
    return socket;
}

}  // namespace vpu
