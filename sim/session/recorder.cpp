#include "sim/session/recorder.h"

#include <algorithm>

namespace vpu {

Recorder::Recorder(int requests, int iterations)
    : requests_(requests),
      steady_first_(requests == 1 ? 1 : 2 * requests),
      steady_end_(requests == 1 ? iterations : std::max(iterations - requests, 0)),
      reported_(steady_first_ < steady_end_ ? steady_end_ - 1 : iterations - 1) {}

void Recorder::record(const TaskEvent& event) {
    if (event.inference == kept_) timeline_.tasks.push_back(event);
}

void Recorder::record(const BarrierEvent& event) {
    if (event.inference == kept_) timeline_.barriers.push_back(event);
}

void Recorder::record(const FifoEvent& event) {
    if (event.inference == kept_) timeline_.fifos.push_back(event);
}

void Recorder::record(const InferenceEvent& event) {
    ++completed_;
    last_completion_ = event.completed;
    if (event.inference == 0) first_ = latencies_of(event);
    if (steady_first_ <= event.inference && event.inference < steady_end_)
        steady_latency_sum_ += event.completed - event.submitted;
    if (event.inference != kept_) return;

    // The reported inference cannot have started yet unless many others overtook the first.
    const bool may_have_started = static_cast<std::uint32_t>(completed_ - 1 + requests_) > reported_;
    if (kept_ == reported_ || may_have_started) {
        timeline_.inference = event;
        kept_is_complete_ = true;
        return;
    }
    kept_ = reported_;
    timeline_.tasks.clear();
    timeline_.barriers.clear();
    timeline_.fifos.clear();
}

void Recorder::close_stalled_inference() {
    InferenceEvent& inference = timeline_.inference;
    inference = {.inference = kept_, .cold = kept_ == 0};
    if (timeline_.tasks.empty()) return;
    // Tasks are recorded as they end.
    inference.submitted = inference.device_start = timeline_.tasks.front().start;
    inference.completed = inference.device_end = timeline_.tasks.back().end;
    inference.last_task = timeline_.tasks.back().id;
}

void Recorder::finish(RunResult& result) {
    if (!kept_is_complete_) close_stalled_inference();
    std::ranges::sort(timeline_.tasks, {}, &TaskEvent::id);
    result.timeline = std::move(timeline_);
    result.first = first_;
    result.simulated = std::max(last_completion_, result.timeline.inference.completed);
    if (!result.stall.empty()) return;

    if (steady_first_ < steady_end_) {
        // Little's law: unlike a count of completions, it does not depend on how the requests are phased.
        result.throughput_fps = 1e6 * requests_ * (steady_end_ - steady_first_) / to_us(steady_latency_sum_);
    } else {
        result.throughput_fps = 1e6 * completed_ / to_us(last_completion_);
        result.notices.emplace_back(
            "The run is too short for a steady state, so its figures include cold caches.");
    }
}

}  // namespace vpu
