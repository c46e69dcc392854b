#pragma once

#include "sim/analysis/hazards/check.h"
#include "sim/input/workload.h"
#include "sim/study/weights/weight_report.h"

namespace vpu {

// What a workload holds, apart from its timing.

/// Everything, with each task of a blob decoded.
std::string inspection_json(const Workload& workload);
/// For a terminal. Without `all`, it shows the first few tasks of each queue.
std::string inspection_text(const Workload& workload, bool all);

std::string package_contents_json(const CompiledModel& package);
std::string package_contents_text(const CompiledModel& package, bool all);
std::string plan_contents_json(const CompiledModel& model);
std::string plan_contents_text(const CompiledModel& model);
/// The nodes that run on the CPU, and why.
std::string placement_table(const CompiledModel& package, bool all);

/// There is a result for each of the workload's blobs.
std::string safety_text(const Workload& workload, std::span<const SafetyReport> results);
std::string safety_json(const Workload& workload, std::span<const SafetyReport> results);
/// What the check finds in a blob that stalled. Empty if it cannot be checked.
std::string explain_stall(const Blob& blob, const NpuParameters& parameters);

std::string weights_table(const WeightReport& report);
std::string weights_json(const WeightReport& report);
std::string weights_csv(const WeightReport& report);
/// The first fields of the stream that the codec makes of the layer's largest buffer; all if `limit` is 0.
std::string dump_stream(const NetworkWeights& network, const std::string& layer, WeightCodec codec,
                        std::uint64_t limit);

std::string operators_table();
std::string operators_json();

}  // namespace vpu
