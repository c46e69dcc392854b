#pragma once

#include <filesystem>
#include <vector>

#include "sim/io/descriptor.h"

namespace vpu {

/// A program and all the processes that it starts. They end with this object, and with this process however
/// it dies.
class ProcessGroup {
public:
    /// It has this process's environment and one more `variable`. It works in `folder`, and prints to the
    /// files `stdout` and `stderr` there.
    ProcessGroup(std::vector<std::string> command, std::string variable, const std::filesystem::path& folder);
    ProcessGroup(const ProcessGroup&) = delete;
    ProcessGroup& operator=(const ProcessGroup&) = delete;
    ~ProcessGroup() { end(); }

    [[nodiscard]] pid_t leader() const { return leader_; }
    /// Becomes readable when the leader ends. Kernels before 5.3 have none.
    [[nodiscard]] int end_descriptor() const { return end_descriptor_.get(); }
    [[nodiscard]] bool has_ended() const;
    /// Whether they have more than this in RAM together. A page that several share counts once.
    [[nodiscard]] bool holds_more_than(double bytes) const;

    /// Kills and awaits all that is left. Gives the leader's status, as `waitpid` does.
    int end();

private:
    pid_t leader_ = 0;
    int status_ = 0;
    Descriptor lifeline_, end_descriptor_;
};

}  // namespace vpu
