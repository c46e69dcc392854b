#pragma once

#include <deque>

#include "models/block/clock.h"
#include "sim/session/deployment.h"

namespace vpu {

struct QueuedRequest {
    std::uint64_t number = 0;
    Picoseconds arrived = 0;
    Picoseconds enqueued = 0;  ///< for its present stage
    Picoseconds waited = 0;    ///< so far, anywhere
};

/// The requests in front of a stage. One that an idle thread takes at once needs no place in it.
class RequestQueue {
public:
    RequestQueue(std::optional<int> places, const Period& measured, ActivityLog& log, int counter)
        : places_(places), measured_(measured), log_(log), counter_(counter) {}

    [[nodiscard]] bool has_room() const {
        return !places_ || std::ssize(requests_) - idle_threads_ < *places_;
    }
    [[nodiscard]] const sc_core::sc_event& room_made() const { return room_made_; }

    void push(QueuedRequest request);

    /// Blocks while there is none. Empty once the measured period is over.
    std::optional<QueuedRequest> take();

    [[nodiscard]] const std::deque<QueuedRequest>& requests() const { return requests_; }

    /// Fills in the queue's part of the figures, after the run.
    void finish(StageFigures& figures);

private:
    void advance_to(Picoseconds time);
    void note_length();

    std::optional<int> places_;
    const Period& measured_;
    ActivityLog& log_;
    int counter_;
    std::deque<QueuedRequest> requests_;
    std::int64_t idle_threads_ = 0;
    sc_core::sc_event pushed_, room_made_;

    std::int64_t length_ = 0, peak_ = 0, length_at_half_ = 0;
    Picoseconds changed_at_ = 0, last_empty_ = 0;
    double mean_length_ = 0;
};

}  // namespace vpu
