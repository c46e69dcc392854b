#pragma once

#include <chrono>
#include <cstddef>

namespace vpu {

/// A line on standard error that is redrawn, and wiped at the end. It shows only on a terminal.
class ProgressBar {
public:
    ProgressBar(std::size_t done, std::size_t total);
    ~ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    void advance();

private:
    using Clock = std::chrono::steady_clock;

    void draw();

    bool is_shown_;
    std::size_t done_at_start_, done_, total_;
    Clock::time_point start_ = Clock::now(), last_drawn_;
};

}  // namespace vpu
