#include <algorithm>

#include "sim/compiler/tiles/estimates.h"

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

double stage_us(const Target& target, StageTasks stage) {
    double us = stage.front().estimated_us;
    for (const Task& task : stage) {
        const auto* dma = std::get_if<DmaTask>(&task.work);
        if (dma == nullptr) continue;
        const bool stores = dma->destination.space != Place::Space::cmx;
        const DmaStream& stream =
            stores || dma->descriptor.fills ? dma->descriptor.destination : dma->descriptor.source;
        us += transfer_us(target, {static_cast<double>(stream.bytes()),
                                   static_cast<double>(stream.contiguous_bytes()), stores || is_load(task)});
    }
    return us;
}

struct Stage {
    StageTasks tasks;
    double end_us = 0;  ///< of all but the loads so far, if they ran one after another
};

}  // namespace

// Loads keep their order, because a DMA queue runs in order and the first one is needed first. A load goes no
// further up than to the stage that runs when its turn comes: the descriptors of the stages behind it wait in
// the same queue.
void prefetch_loads(const Target& target, Program& program) {
    // Each load that waits for its reader holds a barrier.
    const int most_ahead = std::max(target.chip.barrier.per_tile * target.tiles / 4, 1);

    std::vector<Stage> stages;
    std::vector<std::size_t> due;  // for each load, how many other stages came before it
    std::size_t others = 0, after_last_load = 0;
    double others_end_us = 0, loads_end_us = 0;
    for (auto begin = program.tasks.begin(); begin != program.tasks.end();) {
        const auto end = std::find_if(begin, program.tasks.end(),
                                      [&](const Task& task) { return task.stage != begin->stage; });
        const StageTasks stage(begin, end);
        begin = end;
        if (!std::ranges::all_of(stage, is_load)) {
            others_end_us =
                std::max(others_end_us, loads_end_us) + stage_us(target, stage) + transfer_latency_us;
            stages.push_back({stage, others_end_us});
            ++others;
            continue;
        }
        std::size_t earliest = after_last_load, position = stages.size();
        if (std::ssize(due) >= most_ahead)
            earliest = std::max(earliest, due[due.size() - most_ahead] + due.size());
        while (position > earliest && stages[position - 1].end_us > loads_end_us &&
               !must_follow(stage, stages[position - 1].tasks))
            --position;
        const double free_us = position > 0 ? stages[position - 1].end_us : 0;
        loads_end_us = std::max(loads_end_us, free_us) + stage_us(target, stage);
        stages.insert(stages.begin() + static_cast<std::ptrdiff_t>(position), {stage, free_us});
        after_last_load = position + 1;
        due.push_back(others);
    }

    std::vector<Task> tasks;
    tasks.reserve(program.tasks.size());
    for (std::size_t number = 0; number < stages.size(); ++number) {
        for (Task& task : stages[number].tasks)
            tasks.emplace_back(std::move(task)).stage = static_cast<int>(number);
    }
    program.tasks = std::move(tasks);
}

}  // namespace vpu::compiler
