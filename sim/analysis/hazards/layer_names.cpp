#include "sim/analysis/hazards/rules.h"

#include <algorithm>

#include "sim/analysis/data_flow.h"
#include "sim/analysis/rows.h"

namespace vpu::checking {
namespace {

/// The tasks that never started follow the others, each by how far along its queue it is.
std::vector<TaskIndex> likely_order(const Plan& plan, const Walk& walk) {
    const auto queue_of = [&](TaskIndex task) { return plan.jobs[plan.job_of[task]].queue; };
    std::vector<double> lengths(plan.queues.size());
    std::vector<std::pair<double, TaskIndex>> rest;
    for (TaskIndex task = 0; task < plan.task_count(); ++task) {
        if (walk.tasks[task].start == none) rest.emplace_back(lengths[queue_of(task)]++, task);
    }
    for (auto& [place, task] : rest) place /= lengths[queue_of(task)];
    std::ranges::sort(rest);

    std::vector<TaskIndex> order = walk.started;
    for (const auto& [place, task] : rest) order.push_back(task);
    return order;
}

}  // namespace

std::vector<std::string> layer_names(const Plan& plan, const Walk& walk) {
    const std::vector<TaskIndex> order = likely_order(plan, walk);
    Timeline timeline;
    timeline.tasks.reserve(order.size());
    for (const TaskIndex index : order) {
        TaskEvent& task = timeline.tasks.emplace_back(plan.task(index));
        task.id = static_cast<TaskId>(timeline.tasks.size());
        task.start = task.end = task.id;
    }

    DataFlow flow = trace_data_flow(plan.blob, timeline);
    const Analysis analysis = find_rows(plan.blob, timeline, flow, true);

    std::vector<std::string> names(order.size());
    for (std::size_t i = 0; i < order.size(); ++i)
        names[order[i]] = analysis.layers[analysis.labels[i].layer].name;
    return names;
}

}  // namespace vpu::checking
