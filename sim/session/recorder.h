#pragma once

#include "sim/session/result.h"

namespace vpu {

/// Keeps the events of one inference, and only totals of the others, so that a long run needs no more memory
/// than a short one.
class Recorder : public Sink {
public:
    Recorder(int requests, int iterations);

    void record(const TaskEvent& event) override;
    void record(const BarrierEvent& event) override;
    void record(const FifoEvent& event) override;
    void record(const InferenceEvent& event) override;

    /// Fills in the timeline and the totals.
    void finish(RunResult& result);

private:
    void close_stalled_inference();

    int requests_;
    /// The inferences that see neither cold caches nor an emptying queue. There may be none.
    std::uint32_t steady_first_, steady_end_;
    std::uint32_t reported_;
    /// Until it completes the first inference is kept, since a faulty schedule stalls there.
    std::uint32_t kept_ = 0;
    bool kept_is_complete_ = false;

    Timeline timeline_;
    Latencies first_;
    Picoseconds steady_latency_sum_ = 0;
    Picoseconds last_completion_ = 0;
    int completed_ = 0;
};

}  // namespace vpu
