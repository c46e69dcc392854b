#include "sim/sweep/progress_bar.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <iostream>
#include <string>

namespace vpu {
namespace {

constexpr std::string_view wipe_line = "\r\x1b[K";

}  // namespace

ProgressBar::ProgressBar(std::size_t done, std::size_t total)
    : is_shown_(done < total && isatty(STDERR_FILENO) != 0),
      done_at_start_(done),
      done_(done),
      total_(total) {
    if (is_shown_) draw();
}

ProgressBar::~ProgressBar() {
    if (is_shown_) std::cerr << wipe_line;
}

void ProgressBar::advance() {
    ++done_;
    if (is_shown_ && Clock::now() - last_drawn_ >= std::chrono::milliseconds(100)) draw();
}

void ProgressBar::draw() {
    constexpr std::size_t width = 30;
    last_drawn_ = Clock::now();
    std::string line = fmt::format("[{:<{}}] {} of {} points", std::string(width * done_ / total_, '#'),
                                   width, done_, total_);
    if (done_ > done_at_start_) {
        const auto left = (last_drawn_ - start_) / (done_ - done_at_start_) * (total_ - done_);
        const auto seconds = std::chrono::ceil<std::chrono::seconds>(left).count();
        line += fmt::format(", {}:{:02} left", seconds / 60, seconds % 60);
    }
    // A line that wraps cannot be wiped.
    if (winsize size{}; ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        line = line.substr(0, size.ws_col - 1);
    std::cerr << std::string(wipe_line) + line;
}

}  // namespace vpu
