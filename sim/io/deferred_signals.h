#pragma once

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace vpu {

/// Holds back the signals that end a process for as long as a temporary file exists. They still interrupt a
/// call that waits.
class DeferredSignals {
public:
    DeferredSignals() {
        struct sigaction note {};
        note.sa_handler = [](int signal) {
            // Going over the file size limit also fails the write, which gives the better message.
            if (signal != SIGXFSZ) pending_ = signal;
        };
        for (std::size_t i = 0; i < signals.size(); ++i) {
            sigaction(signals[i], nullptr, &before_[i]);
            if (before_[i].sa_handler != SIG_IGN) sigaction(signals[i], &note, nullptr);
        }
    }

    ~DeferredSignals() {
        for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &before_[i], nullptr);
        if (const int signal = pending_.exchange(0)) kill(getpid(), signal);
    }

    DeferredSignals(const DeferredSignals&) = delete;
    DeferredSignals& operator=(const DeferredSignals&) = delete;

    [[nodiscard]] static bool is_pending() { return pending_ != 0; }

private:
    static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ};
    static inline std::atomic<int> pending_ = 0;
    static inline std::mutex one_at_a_time_;

    std::lock_guard<std::mutex> lock_{one_at_a_time_};
    std::array<struct sigaction, signals.size()> before_{};
};

}  // namespace vpu
