#pragma once

#include <optional>

#include "models/block/time_scales.h"
#include "models/host/cargo.h"
#include "sim/analysis/run_result.h"
#include "sim/input/parameters.h"

namespace vpu {

class Datapath;

struct RunOptions {
    int requests = 1;    ///< inferences in flight
    int iterations = 0;  ///< in all; 0 is as many as a steady state needs
    std::optional<std::uint64_t> jitter_seed;
    double jitter_spread = 0.5;  ///< with a seed, task times vary by a factor of up to 1 + this
    TimeScales time_scales;
};

/// Runs the blob on the chip. SystemC elaborates once, so a process can call this once.
/// A stall is part of the result; bad input is refused. Without a datapath, no tensor bytes move.
RunResult simulate(Blob& blob, const NpuParameters& parameters, const RunOptions& options,
                   Datapath* datapath = nullptr);

/// The latencies of a cold run's inferences for as long as the clocks are still rising, in the order in which
/// they complete. Later ones are as `simulate` gives them at a sustained pace. A process can call only one of
/// the two.
std::vector<Latencies> simulate_ramp(Blob& blob, NpuParameters parameters, int requests, int iterations);

/// What the host hands over. A weightless blob's weights stay where they are.
Cargo cargo_of(const std::vector<BlobTensor>& tensors);

}  // namespace vpu
