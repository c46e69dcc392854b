#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <list>
#include <mutex>

#include "sim/serve/http/socket.h"
#include "sim/serve/server.h"

namespace vpu {

/// Gives jobs their turns in the order of their arrival.
class JobQueue {
public:
    struct Job {
        std::uint64_t id = 0;
        pid_t process = 0;  ///< 0 until it has started
        std::chrono::steady_clock::time_point start;
    };

    /// A place in the queue, and then a worker, until it is destroyed.
    class Ticket {
    public:
        /// Throws a `Rejection` if the queue is full.
        explicit Ticket(JobQueue& queue);
        Ticket(const Ticket&) = delete;
        Ticket& operator=(const Ticket&) = delete;
        ~Ticket();

        /// Throws if the client leaves first.
        void await_turn(const Socket& client);
        void note_start(pid_t process);

    private:
        JobQueue& queue_;
        std::list<Job>::iterator job_;
    };

    explicit JobQueue(const ServerLimits& limits) : limits_(limits) {}

    /// Those that have a worker come first.
    [[nodiscard]] std::list<Job> jobs() const;

private:
    const ServerLimits limits_;
    mutable std::mutex mutex_;
    std::condition_variable job_left_;
    std::list<Job> jobs_;
    std::uint64_t last_id_ = 0;
};

}  // namespace vpu
