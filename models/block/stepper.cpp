#include "models/block/stepper.h"

#include <algorithm>
#include <vector>

namespace vpu {
namespace {

/// The steppers that have steps left, the next one last. Only that one's thread has a time to wake at.
std::vector<Stepper*> waiting;

}  // namespace

void Stepper::run(Picoseconds first_time, const Step& step) {
    time_ = first_time;
    if (!may_run_ahead_) {
        for (sleep_until(time_); step(time_);) sleep_until(time_);
        return sleep_until(time_);
    }
    step_ = &step;
    if (!waiting.empty()) waiting.back()->turn_.cancel();
    queue_up();
    while (step_ != nullptr) {
        take_due_steps();
        if (step_ != nullptr) sc_core::wait(turn_);
    }
    sleep_until(time_);
}

inline void Stepper::queue_up() {
    waiting.push_back(this);
    for (auto place = waiting.end() - 1; place != waiting.begin() && place[-1]->time_ <= time_; --place)
        std::iter_swap(place, place - 1);
}

void Stepper::take_due_steps() {
    const sc_core::sc_time quiet =
        std::min(sc_core::sc_time_to_pending_activity(), to_sc_time(max_simulated_time));
    Picoseconds horizon = now() + from_sc_time(quiet);
    while (!waiting.empty() && (waiting.back()->time_ < horizon || waiting.back()->time_ <= now())) {
        Stepper& next = *waiting.back();
        waiting.pop_back();
        if ((*next.step_)(next.time_)) {
            next.queue_up();
            continue;
        }
        next.step_ = nullptr;
        horizon = std::min(horizon, next.time_);
        if (&next != this) notify_at(next.turn_, next.time_);
    }
    if (!waiting.empty()) notify_at(waiting.back()->turn_, waiting.back()->time_);
}

}  // namespace vpu
