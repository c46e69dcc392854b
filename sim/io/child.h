#pragma once

#include <sys/types.h>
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
    /// Nothing if the other end is gone. `while_waiting` is called again after each signal.
    std::optional<Message> receive(const std::function<void()>& while_waiting = [] {}) const;

    [[nodiscard]] int socket() const { return socket_.get(); }

private:
    Descriptor socket_;
};

/// A forked process and the channel to it. It dies with this object, and with this process.
class Child {
public:
    explicit Child(const std::function<void(const Channel&)>& body);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    [[nodiscard]] const Channel& channel() const { return channel_; }
    void signal(int number) const;

    /// Hangs up, waits for the child to end, and gives its status as `waitpid` does.
    int wait();

private:
    Channel channel_;
    pid_t process_ = 0;
};

/// As in `died: Killed` or `ended with status 3`.
std::string account_of_end(int status);

}  // namespace vpu
