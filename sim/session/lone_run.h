#pragma once

#include "models/block/jitter.h"
#include "sim/session/request.h"
#include "sim/session/result.h"

namespace vpu {

// A model that has the chip to itself. Each of these simulates, so a process can call one of them once.

class Datapath;

/// Without a datapath, no tensor bytes move.
RunResult simulate(Blob& blob, const NpuParameters& parameters, const RunOptions& options,
                   Datapath* datapath = nullptr);

/// The latencies of a cold run's inferences for as long as the clocks are still rising, in the order in which
/// they complete. Later ones are as `simulate` gives them at a sustained pace.
std::vector<Latencies> simulate_ramp(Blob& blob, NpuParameters parameters, int requests, int iterations);

/// Simulates one blob of the request, and records what that asks for.
BlobResult run_blob(Blob& blob, const Request& request, const RunOptions& options,
                    std::optional<TensorRequest> tensors);

std::vector<std::string> notices_of(const Blob& blob, const BlobResult& result);

/// A scenario of one model with so many requests in flight, on as many groups of tiles as they can use. It
/// has no end and its PEs have no names.
Scenario closed_loop(const CompiledModel& model, const NpuParameters& chip, int requests);

Jitter jitter_of(const RunOptions& options);

}  // namespace vpu
