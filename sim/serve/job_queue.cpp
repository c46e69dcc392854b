#include "sim/serve/job_queue.h"

#include <fmt/core.h>

#include "sim/serve/rejection.h"

namespace vpu {

JobQueue::Ticket::Ticket(JobQueue& queue) : queue_(queue) {
    const std::scoped_lock lock(queue_.mutex_);
    const ServerLimits& limits = queue_.limits_;
    if (std::ssize(queue_.jobs_) >= limits.workers + limits.queue) {
        throw Rejection(
            503, "queue",
            fmt::format("every worker is busy and the queue of {} is full (--queue); try again later",
                        limits.queue),
            limits.queue);
    }
    job_ = queue_.jobs_.insert(queue_.jobs_.end(), {++queue_.last_id_});
}

JobQueue::Ticket::~Ticket() {
    const std::scoped_lock lock(queue_.mutex_);
    queue_.jobs_.erase(job_);
    queue_.job_left_.notify_all();
}

void JobQueue::Ticket::await_turn(const Socket& client) {
    std::unique_lock lock(queue_.mutex_);
    for (;;) {
        client.watch(Seconds(0));
        if (std::distance(queue_.jobs_.begin(), job_) < queue_.limits_.workers) return;
        queue_.job_left_.wait_for(lock, std::chrono::milliseconds(100));
    }
}

void JobQueue::Ticket::note_start(pid_t process) {
    const std::scoped_lock lock(queue_.mutex_);
    job_->process = process;
    job_->start = std::chrono::steady_clock::now();
}

std::list<JobQueue::Job> JobQueue::jobs() const {
    const std::scoped_lock lock(mutex_);
    return jobs_;
}

}  // namespace vpu
