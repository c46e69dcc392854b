#include <algorithm>

#include "sim/compiler/tiles/plan.h"

namespace vpu::compiler {
namespace {

using StageTasks = std::span<Task>;

bool must_follow(StageTasks later, StageTasks earlier) {
    return std::ranges::any_of(later, [&](const Task& a) {
        return std::ranges::any_of(earlier, [&](const Task& b) { return must_wait(a, b, false); });
    });
}

bool is_load(const Task& task) {
    const auto* dma = std::get_if<DmaTask>(&task.work);
    return dma != nullptr && !dma->descriptor.fills && dma->source.space != Place::Space::cmx;
}

}  // namespace

// Loads keep their order, because a DMA queue runs in order and the first one is needed first.
void prefetch_loads(const Target& target, Program& program) {
    // Each load that waits for its reader holds a barrier.
    const int most_ahead = std::max(target.chip.barrier.per_tile * target.tiles / 4, 1);

    std::vector<StageTasks> stages;
    std::vector<std::size_t> due;  // for each load, how many other stages came before it
    std::size_t others = 0, after_last_load = 0;
    for (auto begin = program.tasks.begin(); begin != program.tasks.end();) {
        const auto end = std::find_if(begin, program.tasks.end(),
                                      [&](const Task& task) { return task.stage != begin->stage; });
        const StageTasks stage(begin, end);
        begin = end;
        if (!std::ranges::all_of(stage, is_load)) {
            stages.push_back(stage);
            ++others;
            continue;
        }
        std::size_t earliest = after_last_load, position = stages.size();
        if (std::ssize(due) >= most_ahead)
            earliest = std::max(earliest, due[due.size() - most_ahead] + due.size());
        while (position > earliest && !must_follow(stage, stages[position - 1])) --position;
        stages.insert(stages.begin() + static_cast<std::ptrdiff_t>(position), stage);
        after_last_load = position + 1;
        due.push_back(others);
    }

    std::vector<Task> tasks;
    tasks.reserve(program.tasks.size());
    for (std::size_t number = 0; number < stages.size(); ++number) {
        for (Task& task : stages[number])
            tasks.emplace_back(std::move(task)).stage = static_cast<int>(number);
    }
    program.tasks = std::move(tasks);
}

}  // namespace vpu::compiler
