#pragma once

#include <sys/types.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>

#include "sim/serve/rejection.h"

namespace vpu {

/// Gives jobs their turns in the order of their arrival.
class JobQueue {
public:
    struct Job {
        std::uint64_t id = 0;
        std::chrono::steady_clock::time_point start;
        std::atomic<pid_t> process = 0;  ///< 0 until it has started
    };

    JobQueue(int workers, int most_waiting) : workers_(workers), most_waiting_(most_waiting) {}

    /// The job has a worker while the result lives. Throws if the queue is full, or `require_client` does.
    std::shared_ptr<Job> await_turn(const std::function<void()>& require_client) {
        std::shared_ptr<Job> turn;  // before the lock, since its end takes that too
        std::unique_lock lock(mutex_);
        if (std::ssize(jobs_) >= workers_ + most_waiting_) {
            throw Rejection(503, "queue",
                            "every worker is busy and the queue of {} is full (--queue); try again later",
                            most_waiting_);
        }
        const auto place = jobs_.emplace(jobs_.end());
        place->id = ++last_id_;
        turn.reset(&*place, [this, place](Job*) {
            const std::scoped_lock leaving(mutex_);
            jobs_.erase(place);
            job_left_.notify_all();
        });
        for (require_client(); std::distance(jobs_.begin(), place) >= workers_; require_client())
            job_left_.wait_for(lock, std::chrono::milliseconds(100));
        turn->start = std::chrono::steady_clock::now();
        return turn;
    }

    void for_each(const std::function<void(const Job&)>& visit) const {
        const std::scoped_lock lock(mutex_);
        std::ranges::for_each(jobs_, visit);
    }

private:
    const int workers_, most_waiting_;
    mutable std::mutex mutex_;
    std::condition_variable job_left_;
    std::list<Job> jobs_;  ///< those that have a worker come first
    std::uint64_t last_id_ = 0;
};

}  // namespace vpu
