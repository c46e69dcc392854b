#include "models/values/thread_pool.h"

#include <chrono>
#include <utility>

#include "models/support/units.h"

namespace vpu {

ThreadPool::ThreadPool(int threads) : shares_(threads) {
    for (int thread = 1; thread < threads; ++thread) helpers_.emplace_back([this, thread] { serve(thread); });
}

ThreadPool::~ThreadPool() {
    stopping_ = true;
    ++round_;
    round_.notify_all();
    for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::for_each(std::size_t count, const std::function<void(std::size_t, int)>& piece) {
    if (count <= 1 || helpers_.empty()) {
        for (std::size_t index = 0; index < count; ++index) piece(index, 0);
        return;
    }
    piece_ = &piece;
    unfinished_ = count;
    for (std::size_t thread = 0, first = 0; thread < shares_.size(); first = shares_[thread++].end) {
        shares_[thread].end = divide_up(count * (thread + 1), shares_.size());
        shares_[thread].unclaimed = shares_[thread].end - first;
    }
    ++round_;
    round_.notify_all();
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
    for (std::size_t step = 0; step < shares_.size(); ++step) {
        Share& share = shares_[(thread + step) % shares_.size()];
        std::size_t finished = 0;
        for (std::size_t left = share.unclaimed; left > 0; left = share.unclaimed) {
            if (!share.unclaimed.compare_exchange_weak(left, left - 1)) continue;
            const std::size_t index = share.end - left;
            try {
                (*piece_)(index, thread);
            } catch (...) {
                const std::scoped_lock lock(failure_mutex_);
                if (!failure_ || index < failed_piece_) {
                    failure_ = std::current_exception();
                    failed_piece_ = index;
                }
            }
            ++finished;
        }
        if (finished > 0) unfinished_ -= finished;
    }
}

}  // namespace vpu
