#pragma once

#include <optional>

#include "models/block/time_scales.h"
#include "sim/session/parameters.h"
#include "sim/session/result.h"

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

}  // namespace vpu
