#include <fmt/core.h>

#include <unordered_set>

#include "sim/analysis/hazards/rules.h"

namespace vpu::checking {
namespace {

void check_ring_links(const Plan& plan, Hazards& hazards) {
    for (const TaskList& list : plan.schedule.lists) {
        for (TaskIndex task = list.first; task + 1 < list.end; ++task) {
            if (plan.dma(task) == nullptr || plan.dma(task)->descriptor->link != 0) continue;
            hazards.add(HazardKind::broken_link, [&] {
                return Hazard{.what = fmt::format("Task {} has no link, so its engine never gets to task {}.",
                                                  task, task + 1),
                              .tasks = {task, task + 1}};
            });
        }
    }
}

void check_list_ends(const Plan& plan, Hazards& hazards) {
    std::unordered_set<Address> reached;
    for (const ScheduledTask& task : plan.schedule.tasks) reached.insert(task.event.origin);
    for (const Job& job : plan.jobs) {
        const TaskIndex last = job.end - 1;
        const Address origin = plan.task(last).origin;
        const std::size_t bytes = plan.dma(last) != nullptr ? dma_descriptor_bytes(plan.blob.platform)
                                                            : plan.schedule.tasks[last].own.bytes;
        // SHAVEs that share a FIFO take every other descriptor.
        const Address next = origin + bytes * plan.queues[job.queue].readers;
        if (reached.contains(next) || plan.blob.ddr.find(origin, next + bytes - origin) == nullptr) continue;
        hazards.add(HazardKind::broken_link, [&] {
            return Hazard{
                .what = fmt::format(
                    "A list ends with task {}, and no list reaches the descriptor after it, at {:#x}.", last,
                    next),
                .tasks = {last}};
        });
    }
}

}  // namespace

void check_links(const Plan& plan, bool misses_tasks, Hazards& hazards) {
    if (plan.management() == Management::runtime) return check_ring_links(plan, hazards);
    if (misses_tasks) check_list_ends(plan, hazards);
    for (const std::string& sentence : plan.schedule.broken_links)
        hazards.add(HazardKind::broken_link, [&] { return Hazard{.what = sentence + "."}; });
}

}  // namespace vpu::checking
