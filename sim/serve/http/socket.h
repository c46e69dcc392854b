#pragma once

#include <chrono>
#include <span>
#include <stdexcept>

#include "sim/serve/http/address.h"
#include "sim/serve/http/descriptor.h"

namespace vpu {

using Seconds = std::chrono::duration<double>;

/// A connection cannot go on. The message is a clause, such as "the connection was closed".
class ConnectionError : public std::runtime_error {
public:
    enum class Kind { closed, too_slow, stopped, malformed, head_too_large };

    ConnectionError(Kind of_kind, const std::string& message) : runtime_error(message), kind(of_kind) {}

    Kind kind;
};

/// How long a socket waits for its peer. Waiting uses up an allowance of `idle`, and each byte earns some of
/// it back, so a peer that trickles runs out like a silent one.
struct Patience {
    Seconds idle{30};
    double slowest_bytes_per_s = 1;
};

/// A TCP connection whose every wait is bounded. Failures throw `ConnectionError`.
class Socket {
public:
    /// Waits end early once `stop`, a descriptor, is readable.
    Socket(Descriptor descriptor, Patience patience, int stop = -1);
    static Socket connect(const HostAndPort& address, Patience patience);

    /// At least one byte, or none at the end of the stream.
    std::size_t read_some(std::span<char> buffer);
    void write(std::string_view bytes);

    /// Restores the whole allowance, for a new message.
    void renew_patience() { allowance_ = patience_.idle; }
    /// Waits for as long as the peer's machine answers, until there is something to read.
    void await_peer() const;
    /// Throws if the peer has left or `stop` is readable. Otherwise returns after `time`, or once `other` is
    /// readable.
    void watch(Seconds time, int other = -1) const;
    /// Ends our side, and discards what still arrives for a while. Closing at once would reset the
    /// connection, and a peer that is still sending would never read our answer.
    void linger();

private:
    void wait_for(short events);
    void earn(std::size_t bytes);

    Descriptor descriptor_;
    Patience patience_;
    Seconds allowance_;
    int stop_;
};

/// The numeric address that a server on `host` would bind to. Refuses a name that has none.
std::string address_to_bind(const std::string& host);

class Listener {
public:
    /// The host is numeric. Port 0 takes a free one.
    explicit Listener(HostAndPort address);

    [[nodiscard]] const HostAndPort& address() const { return address_; }
    [[nodiscard]] int descriptor() const { return descriptor_.get(); }
    /// None if nobody waits, or descriptors have run out.
    Descriptor accept(HostAndPort& peer) const;

private:
    HostAndPort address_;
    Descriptor descriptor_;
};

}  // namespace vpu
