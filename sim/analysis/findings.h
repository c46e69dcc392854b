#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/analysis/layer.h"
#include "sim/analysis/loss.h"
#include "sim/analysis/run_result.h"
#include "sim/input/blob/blob.h"
#include "sim/input/source_model.h"

namespace vpu {

struct Analysis;

/// A change that applies to this blob, and that should shrink a loss.
struct Remedy {
    std::string kind;                ///< stable, for scripts: `quantise`, `more_tiles`, ...
    std::string change;              ///< a sentence or two
    Picoseconds time = 0;            ///< the part of the loss that it bears on
    std::vector<LayerIndex> layers;  ///< those to change that lose most, largest first
    std::vector<std::string> ports;  ///< the inputs or outputs to change
    CompileSettings compile;         ///< with which Intel's compiler tries it, if that is all it takes
};

/// A loss of time, and what to do about it.
struct Finding {
    std::string kind;   ///< stable, for scripts: `weights`, `spills`, ...
    std::string title;  ///< `Waiting for weights`
    std::vector<Remedy> remedies;
    std::string why_no_remedy;             ///< if there is none
    Picoseconds time = 0;                  ///< as read off the critical path
    std::optional<Picoseconds> saving;     ///< of end-to-end latency, from simulating again without the cost
    std::vector<LayerIndex> layers;        ///< where most of it is lost, largest first
    std::vector<Picoseconds> layer_times;  ///< what each of `layers` loses
    Loss loss = Loss::host;

    /// The remedies' changes, or why there is none.
    [[nodiscard]] std::string advice() const;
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
