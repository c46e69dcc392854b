#pragma once

#include "models/npu/npu_parameters.h"
#include "sim/analysis/hazards/hazard.h"

namespace vpu {

/// Rises when a field of the JSON is removed or changes its meaning.
constexpr int check_schema = 1;

struct CheckedTask {
    Engine engine;
    Address descriptor = 0;
    std::string description, layer;
};

struct SafetyReport {
    Hazards hazards;
    std::map<TaskIndex, CheckedTask> named_tasks;  ///< those that the kept hazards mention
    std::vector<std::string> notices;
    std::vector<std::string> unchecked;

    Management management = Management::runtime;
    std::size_t tasks = 0, accesses = 0, virtual_barriers = 0;
    int barriers_available = 0, barriers_used = 0;
    int barriers_at_peak = 0;  ///< between first signal and consumption, if all tasks take equally long
};

/// Looks for what can go wrong under any timing, without simulating. Refuses what cannot be decoded.
SafetyReport check_schedule(const Blob& blob, const NpuParameters& parameters);

/// The tasks in an order in which they can start. Refuses a schedule that cannot finish.
std::vector<TaskEvent> tasks_in_order(const Blob& blob, const Schedule& schedule,
                                      const NpuParameters& parameters);

}  // namespace vpu
