#include "sim/serve/request_log.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <climits>

namespace vpu {

void RequestLog::add(std::string_view line) {
    const std::scoped_lock lock(mutex_);
    std::string text;
    if (dropped_lines_ > 0)
        text = fmt::format("{} lines were dropped: the log was not read\n", dropped_lines_);
    // A pipe that is ready takes this much without a wait.
    text += line.substr(0, PIPE_BUF - text.size() - 1);
    text += '\n';

    pollfd log{STDERR_FILENO, POLLOUT};
    const bool is_written = poll(&log, 1, 0) > 0 && write(log.fd, text.data(), text.size()) > 0;
    dropped_lines_ = is_written ? 0 : dropped_lines_ + 1;
}

}  // namespace vpu
