#include <fmt/format.h>

#include "sim/compiler/management/management_level.h"

namespace vpu::compiler {
namespace {

std::string numbers_after(std::string_view words, const std::vector<int>& numbers) {
    return numbers.empty() ? "" : fmt::format("{} {}", words, fmt::join(numbers, ", "));
}

std::string text_of_action(const ListEntry& entry, const Program& program) {
    if (const auto* run = std::get_if<RunTask>(&entry.action))
        return fmt::format("task {} of {}", run->task, program.tasks[run->task].layer);
    if (const auto* fetch = std::get_if<FetchLists>(&entry.action))
        return numbers_after("fetch list", fetch->lists);
    if (const auto* enqueue = std::get_if<EnqueueLists>(&entry.action))
        return numbers_after("enqueue list", enqueue->lists);
    if (const auto* write = std::get_if<ProgramBarriers>(&entry.action))
        return numbers_after("program barrier", write->barriers);
    return "synchronise";
}

}  // namespace

std::string dump(const ManagedProgram& managed) {
    std::string text = fmt::format("{}: {} lists, {} virtual barriers\n", name(managed.style),
                                   managed.lists.size(), managed.barriers.size());
    const std::vector<int>& items = managed.work_items;
    text +=
        numbers_after("at the start, enqueue list", {items.begin(), items.begin() + managed.bootstrap_items});
    text += '\n';
    for (std::size_t index = 0; index < managed.lists.size(); ++index) {
        const WorkList& list = managed.lists[index];
        text += fmt::format("list {} on {}", index, name(list.queue));
        text += list.queue.kind == EngineKind::dma ? "\n" : fmt::format(", in buffer {}\n", list.buffer);
        for (const ListEntry& entry : list.entries) {
            text += fmt::format("  {}{}{}\n", text_of_action(entry, managed.program),
                                numbers_after("; waits for", entry.waits),
                                numbers_after("; signals", entry.posts));
        }
    }
    for (int index = 0; index < std::ssize(managed.barriers); ++index) {
        const VirtualBarrier& barrier = managed.barriers[index];
        const auto first = items.begin() + barrier.first_item;
        text += fmt::format("barrier {} on physical {}: producers {}, consumers {}{}{}\n", index,
                            barrier.physical, barrier.producers, barrier.consumers,
                            numbers_after("; then enqueue list", {first, first + barrier.item_count}),
                            index == managed.final_barrier ? "; final" : "");
    }
    return text;
}

}  // namespace vpu::compiler
