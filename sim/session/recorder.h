#pragma once

#include <map>

#include "sim/analysis/run_result.h"
#include "sim/input/blob/blob.h"

namespace vpu {

/// Keeps the events of one inference and of those in flight, and only totals of the others, so that a long
/// run needs no more memory than a short one.
class Recorder : public Sink {
public:
    /// `blob` is the one whose tasks are recorded, if any are.
    Recorder(int requests, int iterations, const Blob* blob = nullptr);

    void record(const TaskEvent& event) override;
    void record(const BarrierEvent& event) override;
    void record(const FifoEvent& event) override;
    void record(const InferenceEvent& event) override;

    /// Fills in the timeline and the totals.
    void finish(RunResult& result);

private:
    Timeline& timeline_of(std::uint32_t inference);
    Timeline take_stalled_inference();

    const Blob* blob_;
    int requests_;
    /// The inferences that see neither cold caches nor an emptying queue. There may be none.
    std::uint32_t steady_first_, steady_end_;
    std::uint32_t reported_;

    std::map<std::uint32_t, Timeline> in_flight_;  ///< any of these may yet stall
    std::pair<const std::uint32_t, Timeline>* latest_ = nullptr;
    Timeline timeline_;
    Timeline spare_;  ///< whose tasks the next inference overwrites
    Latencies first_;
    LatencySpread steady_;
    Picoseconds last_completion_ = 0;
    int completed_ = 0;
};

}  // namespace vpu
