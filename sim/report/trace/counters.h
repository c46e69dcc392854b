#pragma once

#include <map>
#include <vector>

#include "models/timeline/events.h"
#include "sim/analysis/data_flow.h"
#include "sim/analysis/run_result.h"
#include "sim/input/blob/blob.h"
#include "sim/report/trace/trace.h"

// Each series starts at 0, the device's start, and has a sample wherever its value changes.
namespace vpu {

/// The DDR reads and writes of the schedule's DMAs, each spread evenly over the time that it streams.
/// What exceeds the peak is served later, since DDR queues it.
std::vector<Sample> ddr_bandwidth_gb_s(const RunResult& run);

/// What the NPU's own rail shows for this inference: each task's energy, spread evenly over the time that it
/// works, and the static power.
std::vector<Sample> power_w(const RunResult& run);

/// The pointers in each work FIFO that is used, by its reader.
std::map<Engine, std::vector<Sample>> fifo_levels(const Timeline& timeline);

/// For each tile. A byte is live from the start of the task that writes it to the end of its last reader.
std::vector<std::vector<Sample>> live_cmx_bytes(const Blob& blob, const Timeline& timeline,
                                                const DataFlow& flow);

}  // namespace vpu
