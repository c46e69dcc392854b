#include "sim/io/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <iostream>

namespace vpu {

constexpr std::string_view wipe_line = "\r\x1b[K";

ProgressBar::ProgressBar(std::string items, std::chrono::seconds delay)
    : items_(std::move(items)), is_terminal_(isatty(STDERR_FILENO) != 0), next_drawing_(start_ + delay) {}

ProgressBar::~ProgressBar() {
    if (is_drawn_) std::cerr << wipe_line;
}

void ProgressBar::show(std::size_t done, std::size_t total) {
    constexpr std::size_t width = 30;
    if (!done_at_start_) done_at_start_ = done;
    if (!is_terminal_ || done >= total || Clock::now() < next_drawing_) return;
    is_drawn_ = true;
    next_drawing_ = Clock::now() + std::chrono::milliseconds(100);
    std::string line = fmt::format("[{:<{}}] {} of {} {}", std::string(width * done / total, '#'), width,
                                   done, total, items_);
    if (done > *done_at_start_) {
        const auto left = (Clock::now() - start_) / (done - *done_at_start_) * (total - done);
        const auto seconds = std::chrono::ceil<std::chrono::seconds>(left).count();
        line += fmt::format(", {}:{:02} left", seconds / 60, seconds % 60);
    }
    // A line that wraps cannot be wiped.
    if (winsize size{}; ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        line = line.substr(0, size.ws_col - 1);
    std::cerr << std::string(wipe_line) + line;
}

}  // namespace vpu
