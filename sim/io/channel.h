#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/io/descriptor.h"

namespace vpu {

/// A list of byte strings, laid out as wire.h lays one out. vpu_sim/_channel.py is Python's end.
using Message = std::vector<std::string>;

/// One end of a pair of sockets, which carries messages between two processes.
class Channel {
public:
    explicit Channel(int socket = -1) : socket_(socket) {}

    /// Programs that are started inherit neither end.
    static std::pair<Channel, Channel> pair();

    /// If the other end is gone, the next `receive` says so.
    void send(std::span<const std::string_view> message) const;
    void send(std::string_view only_part) const { send(std::span(&only_part, 1)); }
    /// Nothing if the other end is gone. `while_waiting` is called again after each signal.
    std::optional<Message> receive(const std::function<void()>& while_waiting = [] {}) const;

    [[nodiscard]] int socket() const { return socket_.get(); }

private:
    Descriptor socket_;
};

}  // namespace vpu
