#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace vpu {

/// Spreads the pieces of one task over the host's cores. A piece must not depend on which thread runs it.
class ThreadPool {
public:
    /// The caller counts as one of the threads.
    explicit ThreadPool(int threads);
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;
    ~ThreadPool();

    [[nodiscard]] int threads() const { return static_cast<int>(shares_.size()); }

    /// Calls `piece(index, thread)` for each index below `count`, and rethrows what the first of them threw.
    void for_each(std::size_t count, const std::function<void(std::size_t index, int thread)>& piece);

    /// Calls `piece(first, end, thread)` for ranges of items that are worth handing to another core.
    template <typename Piece>
    void for_ranges(std::size_t items, std::size_t values_each, const Piece& piece) {
        const std::size_t step = 1 + 8192 / (values_each + 1), ranges = (items + step - 1) / step;
        for_each(ranges, [&](std::size_t index, int thread) {
            piece(items * index / ranges, items * (index + 1) / ranges, thread);
        });
    }

private:
    /// A thread begins with its own stretch of the pieces, whose data its cache is the likeliest to hold.
    struct alignas(64) Share {
        std::atomic<std::size_t> unclaimed = 0;
        std::size_t end = 0;
    };

    void serve(int thread);
    void take_pieces(int thread);

    const std::function<void(std::size_t, int)>* piece_ = nullptr;
    std::vector<Share> shares_;
    std::atomic<std::size_t> unfinished_ = 0;
    std::atomic<unsigned> round_ = 0;
    std::atomic<bool> stopping_ = false;
    std::mutex failure_mutex_;
    std::exception_ptr failure_;
    std::size_t failed_piece_ = 0;
    std::vector<std::thread> helpers_;
};

}  // namespace vpu
