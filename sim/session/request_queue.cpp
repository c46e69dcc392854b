#include "sim/session/request_queue.h"

namespace vpu {

void RequestQueue::push(QueuedRequest request) {
    request.enqueued = now();
    requests_.push_back(request);
    note_length();
    pushed_.notify();
}

std::optional<QueuedRequest> RequestQueue::take() {
    ++idle_threads_;
    note_length();
    room_made_.notify();
    while (requests_.empty()) sc_core::wait(pushed_);
    if (now() >= measured_.to) return std::nullopt;
    --idle_threads_;
    const QueuedRequest request = requests_.front();
    requests_.pop_front();
    return request;
}

void RequestQueue::note_length() {
    if (now() >= measured_.to) return;
    advance_to(now());
    length_ = std::max<std::int64_t>(std::ssize(requests_) - idle_threads_, 0);
    log_.add_queue_length(counter_, now(), length_);
}

void RequestQueue::advance_to(Picoseconds time) {
    const Picoseconds lasted = measured_.overlap(changed_at_, time);
    mean_length_ += static_cast<double>(length_) * measured_.share(lasted);
    if (lasted > 0) peak_ = std::max(peak_, length_);
    if (changed_at_ <= measured_.half()) length_at_half_ = length_;
    if (length_ == 0) last_empty_ = time;
    changed_at_ = time;
}

void RequestQueue::finish(StageFigures& figures) {
    advance_to(measured_.to);
    figures.mean_queue = mean_length_;
    figures.peak_queue = peak_;
    // A queue that keeps up empties now and then, and one that has filled has stopped growing.
    const bool has_filled = places_ && peak_ >= *places_;
    figures.queue_grows = !has_filled && last_empty_ < measured_.half() && length_ > length_at_half_ + 1;
}

}  // namespace vpu
