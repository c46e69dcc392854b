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

/// All the parts of a package under the request's load, with only the totals of its requests. The CPU spends
/// `cpu_times` on the parts, or nothing if there are none.
RunResult simulate_together(const Request& request, const std::vector<Picoseconds>& cpu_times);

/// The latencies of a cold run's requests for as long as the clocks are still rising, in the order in which
/// they complete. Later ones are those of a sustained pace.
std::vector<Latencies> simulate_ramp(Request request, const std::vector<Picoseconds>& cpu_times);

/// Simulates one blob of the request, and records what that asks for.
BlobResult run_blob(Blob& blob, const Request& request, const RunOptions& options,
                    const std::optional<TensorRequest>& tensors);

std::vector<std::string> notices_of(const Blob& blob, const BlobResult& result);

/// A scenario of the request's model with its requests always in flight, on as many groups of tiles as they
/// can use. It has no end and its PEs have no names.
Scenario closed_loop(const Request& request, const std::vector<Picoseconds>& cpu_times);

/// How long the job scheduler gives a lone request's tiles to no other.
Picoseconds time_on_tiles(const Latencies& alone, const NpuParameters& chip);

Jitter jitter_of(const RunOptions& options);

}  // namespace vpu
