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

    [[nodiscard]] int threads() const { return static_cast<int>(helpers_.size()) + 1; }

    /// Calls `piece(index, thread)` for each index below `count`, and rethrows what one of them threw.
    void for_each(std::size_t count, const std::function<void(std::size_t index, int thread)>& piece);

private:
    void serve(int thread);
    void take_pieces(int thread);

    const std::function<void(std::size_t, int)>* piece_ = nullptr;
    std::atomic<std::int64_t> unclaimed_ = 0, unfinished_ = 0;
    std::atomic<unsigned> round_ = 0;
    std::atomic<bool> stopping_ = false;
    std::mutex failure_mutex_;
    std::exception_ptr failure_;
    std::vector<std::thread> helpers_;
};

}  // namespace vpu
