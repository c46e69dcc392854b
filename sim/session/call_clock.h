#pragma once

#include "sim/input/workload.h"
#include "sim/session/generation.h"

namespace vpu {

/// What each call of a blob takes, from one simulation of it.
struct CallCost {
    Picoseconds on_tiles = 0;  ///< the device latency, and the job scheduler's time around it
    Picoseconds device = 0;
    Picoseconds lost_at_idle_clocks = 0;  ///< if the pace is cold
    double range_factor = 1;
    WorkSplit split;
    Usage usage;
};

/// Plays a plan's calls and the host's work between them for this prompt, and as many of the plan's new
/// tokens as fit after it. It leaves the memory and the other prompts out.
Generation play_calls(const Workload& workload, std::span<const CallCost> costs, int prompt_tokens);

}  // namespace vpu
