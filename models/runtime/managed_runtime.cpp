#include "models/runtime/managed_runtime.h"

#include <fmt/core.h>

namespace vpu {

void ManagedRuntime::begin() {
    next_item_ = 0;
    released_.assign(inference_.work_items.size(), false);
    std::fill_n(released_.begin(), inference_.bootstrap_items, true);
    if (inference_.management == Management::full) return;

    upcoming_.fill(no_barrier);
    step(FirmwareStep::program_barriers, [&] {
        for (const std::uint32_t first_use : inference_.initial_barriers) {
            std::uint32_t& upcoming = upcoming_.at(inference_.barriers[first_use].physical);
            upcoming = first_use;
            for (int use = 0; use < fabric.barriers->uses_ahead() && upcoming != no_barrier; ++use)
                top_up(upcoming);
        }
    });
}

void ManagedRuntime::top_up(std::uint32_t& upcoming) {
    program(upcoming);
    upcoming = inference_.barriers[upcoming].next_use;
}

void ManagedRuntime::on_consumed(std::uint32_t virtual_barrier) {
    const VirtualBarrier& consumed = inference_.barriers[virtual_barrier];
    std::uint32_t& upcoming = upcoming_.at(consumed.physical);
    if (upcoming != no_barrier) step(FirmwareStep::program_barriers, [&] { top_up(upcoming); });

    std::uint32_t item = consumed.first_item;
    for (std::uint32_t n = 0; n < consumed.item_count; ++n) {
        released_[item] = true;
        item = inference_.work_items[item].next;
    }
}

bool ManagedRuntime::advance() {
    // Items go out in the order of their array, whatever the order in which they were released.
    if (has_enqueued_all() || !released_[next_item_]) return false;
    const WorkItem& item = inference_.work_items[next_item_];
    WorkFifo& fifo = fabric.fifos->at(item.kind, item.unit, item.lane);
    if (!has_room(fifo)) return false;
    step(FirmwareStep::enqueue, [&] { enqueue(fifo, item.pointer); });
    ++next_item_;
    return true;
}

void ManagedRuntime::describe_wait(std::vector<std::string>& lines) const {
    if (has_enqueued_all()) return;
    if (!full_fifos_.empty()) {
        lines.push_back(fmt::format("firmware: work item {} waits for room in the FIFO of {}", next_item_,
                                    vpu::name(full_fifos_.front()->reader())));
        return;
    }
    const auto trigger = std::ranges::find_if(inference_.barriers, [&](const VirtualBarrier& barrier) {
        return barrier.first_item <= next_item_ &&
               next_item_ < std::size_t{barrier.first_item} + barrier.item_count;
    });
    lines.push_back(
        trigger == inference_.barriers.end()
            ? fmt::format("firmware: no barrier enqueues work item {}", next_item_)
            : fmt::format("firmware: work item {} waits for barrier {} (virtual {}) to be consumed",
                          next_item_, trigger->physical, trigger - inference_.barriers.begin()));
}

}  // namespace vpu
