#pragma once

#include <chrono>
#include <string>

namespace vpu {

/// A line on standard error that is redrawn, and wiped at the end. It shows only on a terminal.
class ProgressBar {
public:
    /// `items` says what is counted. The line appears only once the work has taken `delay`.
    explicit ProgressBar(std::string items, std::chrono::seconds delay = {});
    ~ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    void show(std::size_t done, std::size_t total);

private:
    using Clock = std::chrono::steady_clock;

    std::string items_;
    bool is_terminal_, is_drawn_ = false;
    std::optional<std::size_t> done_at_start_;
    Clock::time_point start_ = Clock::now(), next_drawing_;
};

}  // namespace vpu
