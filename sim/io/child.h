#pragma once

#include <sys/types.h>

#include <filesystem>

#include "sim/io/channel.h"

namespace vpu {

/// A forked process and the channel to it. It dies with this object, and with this process.
class Child {
public:
    explicit Child(const std::function<void(const Channel&)>& body);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    [[nodiscard]] const Channel& channel() const { return channel_; }
    void signal(int number) const;
    [[nodiscard]] bool has_ended() const;
    [[nodiscard]] pid_t id() const { return process_; }

    /// Hangs up, waits for the child to end, and gives its status as `waitpid` does.
    int wait();

private:
    Channel channel_;
    pid_t process_ = 0;
};

/// The file of the running program.
std::filesystem::path own_program();

/// Replaces this process with the command, which is looked up in `PATH`. If it returns, `errno` says why.
void become(std::vector<std::string> command);

/// As in `died: Killed` or `ended with status 3`.
std::string account_of_end(int status);

}  // namespace vpu
