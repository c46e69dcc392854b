#pragma once

#include <algorithm>
#include <list>

#include "sim/device/protocol/messages.h"

namespace vpu::device {

/// The job scheduler, stepped from event to event. Jobs get tiles by priority, then in order of arrival, and
/// keep them to their end. One that needs many tiles is not overtaken, or it might never start.
///
/// Its time follows from the submissions alone, so a caller that falls behind the wall clock adds no delay.
template <typename Work>
class TileQueue {
public:
    using Id = std::pair<int, Ticket>;  ///< whose it is, and its number there

    struct Job {
        Id id, after;
        int priority = 0, tiles = 0;
        Clock::time_point submitted;
        Work work;

        // Once it runs.
        Clock::time_point start, end;
        double slowdown = 1;
    };

    explicit TileQueue(int tiles) : free_tiles_(tiles) {}

    void add(Job job) {
        const auto is_less_urgent = [&](const Job& other) { return other.priority < job.priority; };
        waiting_.insert(std::ranges::find_if(waiting_, is_less_urgent), std::move(job));
    }

    /// The job that can start now, or null.
    Job* startable() {
        const auto first = std::ranges::find_if(waiting_, [&](const Job& job) {
            return job.submitted <= now_ && std::ranges::count(running_, job.after, &Job::id) == 0 &&
                   std::ranges::count(waiting_, job.after, &Job::id) == 0;
        });
        return first != waiting_.end() && first->tiles <= free_tiles_ ? &*first : nullptr;
    }

    /// `length` is what it would take alone.
    void start(Job& job, Clock::duration length) {
        job.start = now_;
        job.end = now_ + length;
        free_tiles_ -= job.tiles;
        running_.splice(running_.end(), waiting_, std::ranges::find(waiting_, job.id, &Job::id));
    }

    /// From now on, the job takes so many times longer than alone.
    void set_slowdown(Job& job, double slowdown) const {
        job.end = now_ + std::chrono::round<Clock::duration>((job.end - now_) * (slowdown / job.slowdown));
        job.slowdown = slowdown;
    }

    /// When a job next arrives or ends, or `Clock::time_point::max()`.
    [[nodiscard]] Clock::time_point next_event() const {
        Clock::time_point time = Clock::time_point::max();
        for (const Job& job : running_) time = std::min(time, job.end);
        for (const Job& job : waiting_) {
            if (job.submitted > now_) time = std::min(time, job.submitted);
        }
        return time;
    }

    void step() {
        now_ = next_event();
        for (const Job& job : running_) free_tiles_ += job.end <= now_ ? job.tiles : 0;
        running_.remove_if([&](const Job& job) { return job.end <= now_; });
    }

    std::list<Job>& running() { return running_; }

private:
    int free_tiles_;
    std::list<Job> waiting_;  ///< in the order of service
    std::list<Job> running_;
    Clock::time_point now_;
};

}  // namespace vpu::device
