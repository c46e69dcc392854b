#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/analysis/power_model.h"

namespace vpu {

struct Latencies {
    Picoseconds device = 0, firmware = 0, end_to_end = 0;
};

Latencies latencies_of(const InferenceEvent& inference);

/// How the latencies of the steady inferences differ, each level on its own.
struct LatencySpread {
    int inferences = 0;
    Latencies least, sum, most;

    void add(const Latencies& latencies);
    [[nodiscard]] Latencies mean() const;
};

/// What reports say about the simulated chip.
struct ChipSummary {
    std::string name;
    std::string validation;       ///< what its timing was compared with
    std::vector<Engine> engines;  ///< all that the blob could use, idle ones too
    int tiles = 0;
    double dpu_clock_mhz = 0, volts = 0;  ///< at which the recorded inference ran
    double ddr_bandwidth_gb_s = 0;
    std::string management;     ///< the firmware's style, as in `partial workload management`
    std::string harness, pace;  ///< as the config names them
    RangeParameters range;
    PowerModel power;
};

/// What a simulation gives: one inference in full, and totals over all of them.
struct RunResult {
    ChipSummary chip;
    int requests = 1;
    int iterations = 0;
    Timeline timeline;  ///< of an inference in the steady state, or of the one that stalled
    Latencies first;    ///< of the first inference, whose caches were cold
    LatencySpread spread;
    double throughput_fps = 0;
    Picoseconds simulated = 0;         ///< the length of the whole run
    std::vector<std::string> stall;    ///< a line per blocked engine or fault; empty if the run completed
    std::vector<std::string> notices;  ///< sentences on what was assumed or not modelled
};

}  // namespace vpu
