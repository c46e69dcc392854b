#include "models/values/thread_pool.h"

#include <chrono>
#include <utility>

namespace vpu {

ThreadPool::ThreadPool(int threads) {
    for (int thread = 1; thread < threads; ++thread) helpers_.emplace_back([this, thread] { serve(thread); });
}

ThreadPool::~ThreadPool() {
    stopping_ = true;
    ++round_;
    round_.notify_all();
    for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::for_each(std::size_t count, const std::function<void(std::size_t, int)>& piece) {
    piece_ = &piece;
    unfinished_ = static_cast<std::int64_t>(count);
    unclaimed_ = static_cast<std::int64_t>(count);
    if (count > 1) {
        ++round_;
        round_.notify_all();
    }
    take_pieces(0);
    while (unfinished_ > 0) std::this_thread::yield();
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::serve(int thread) {
    // Tasks follow one another faster than a sleeping thread wakes, so a helper stays up for a moment.
    constexpr auto patience = std::chrono::microseconds(200);
    for (unsigned seen = round_; !stopping_; seen = round_) {
        take_pieces(thread);
        const auto until = std::chrono::steady_clock::now() + patience;
        while (round_ == seen && std::chrono::steady_clock::now() < until) std::this_thread::yield();
        round_.wait(seen);
    }
}

void ThreadPool::take_pieces(int thread) {
    for (std::int64_t left = unclaimed_; left > 0; left = unclaimed_) {
        if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
        try {
            (*piece_)(left - 1, thread);
        } catch (...) {
            const std::scoped_lock lock(failure_mutex_);
            failure_ = std::current_exception();
        }
        --unfinished_;
    }
}

}  // namespace vpu
