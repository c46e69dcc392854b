#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/analysis/layer.h"
#include "sim/analysis/loss.h"
#include "sim/analysis/run_result.h"
#include "sim/input/blob/blob.h"

namespace vpu {

struct Analysis;

/// A loss of time, and what to do about it.
struct Finding {
    std::string kind;                      ///< stable, for scripts: `weights`, `spills`, ...
    std::string title;                     ///< `Waiting for weights`
    std::string advice;                    ///< what to try
    Picoseconds time = 0;                  ///< as read off the critical path
    std::optional<Picoseconds> saving;     ///< of end-to-end latency, from simulating again without the cost
    std::vector<LayerIndex> layers;        ///< where most of it is lost, largest first
    std::vector<Picoseconds> layer_times;  ///< what each of `layers` loses
    Loss loss = Loss::host;
};

/// Whether a request spends the span waiting for the device to finish others.
bool is_queueing(const HostSpan& span);

/// Waiting behind other requests is no overhead: the device is working then.
Picoseconds host_overhead(const InferenceEvent& inference);

/// That of the spans whose names begin so.
Picoseconds host_time(const InferenceEvent& inference, std::string_view item);

/// Largest first. No time counts twice, so together they never exceed the end-to-end latency.
std::vector<Finding> find_losses(const Blob& blob, const RunResult& run, const Analysis& analysis);

}  // namespace vpu
