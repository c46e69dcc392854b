#include "sim/analysis/hazards/check.h"

#include <algorithm>

#include "models/support/error.h"
#include "sim/analysis/hazards/rules.h"
#include "sim/input/parameters.h"
#include "sim/io/naming.h"

namespace vpu {
namespace {

using checking::Plan;
using checking::Walk;

void name_tasks(const Plan& plan, const Walk& walk, SafetyReport& result) {
    if (result.hazards.kept().empty()) return;
    const std::vector<std::string> layers = layer_names(plan, walk);
    for (const Hazard& hazard : result.hazards.kept()) {
        for (const TaskIndex index : hazard.tasks) {
            const TaskEvent& task = plan.task(index);
            result.named_tasks[index] = {task.engine, task.origin, describe(task), layers[index]};
        }
    }
}

void check_data(const Plan& plan, const Walk& walk, SafetyReport& result) {
    check_management(plan, walk, result.hazards);
    checking::MemorySummary memory = check_memory(plan, walk, result.hazards);
    result.accesses = memory.accesses;
    result.notices = std::move(memory.notices);
    result.unchecked = std::move(memory.unchecked);

    const auto runs_kernel = [](const ScheduledTask& task) {
        return task.event.engine.kind == EngineKind::shave;
    };
    if (std::ranges::any_of(plan.schedule.tasks, runs_kernel))
        result.unchecked.emplace_back("SHAVE caches, and whatever kernels touch beside their tensors");
    if (plan.blob.profiling_output) result.unchecked.emplace_back("the engines' writes of profiling records");
}

SafetyReport check_plan(const Plan& plan) {
    const Walk walk = walk_through(plan);
    SafetyReport result{
        .management = plan.management(),
        .tasks = plan.task_count(),
        .virtual_barriers = plan.uses.size(),
        .barriers_available =
            std::min(plan.blob.tiles * plan.parameters.barrier.per_tile, BarrierMask::capacity),
        .barriers_used = static_cast<int>(std::ranges::count(plan.uses, 0U, &checking::Use::turn)),
        .barriers_at_peak = walk.peak_barriers};
    Hazards& hazards = result.hazards;

    check_barrier_table(plan, hazards);
    const Plan corrected = check_counts(plan, walk, hazards);
    const bool counts_are_wrong = hazards.counts().contains(HazardKind::barrier_count);
    check_links(plan, counts_are_wrong || walk.unfinished > 0, hazards);
    check_deadlock(plan, walk, hazards);

    // With wrong counts, tasks meet the wrong uses, and all that follows from the order would be noise.
    if (!counts_are_wrong) check_barrier_safety(plan, walk, hazards);
    if (!counts_are_wrong && walk.unfinished == 0) {
        check_data(plan, walk, result);
    } else {
        result.unchecked.emplace_back(
            counts_are_wrong ? "barrier reuse, descriptors and memory, until the counts are right"
                             : "descriptors and memory, until the deadlock is gone");
    }
    if (counts_are_wrong) {
        name_tasks(corrected, walk_through(corrected), result);
    } else {
        name_tasks(plan, walk, result);
    }
    return result;
}

}  // namespace

SafetyReport check_schedule(const Blob& blob, const NpuParameters& parameters) {
    check_fit(blob, parameters);
    const Schedule schedule = read_schedule(blob);
    return naming(blob.path, [&] { return check_plan(Plan(blob, schedule, parameters)); });
}

std::vector<TaskEvent> tasks_in_order(const Blob& blob, const Schedule& schedule,
                                      const NpuParameters& parameters) {
    const Plan plan(blob, schedule, parameters);
    const Walk walk = walk_through(plan);
    if (walk.unfinished > 0 || !schedule.broken_links.empty()) refuse("{}: it cannot finish", blob.path);
    std::vector<TaskEvent> tasks;
    tasks.reserve(walk.started.size());
    for (const TaskIndex task : walk.started) tasks.push_back(plan.task(task));
    return tasks;
}

}  // namespace vpu
