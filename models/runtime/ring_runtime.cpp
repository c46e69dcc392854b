#include "models/runtime/ring_runtime.h"

#include <fmt/core.h>

#include <algorithm>

namespace vpu {

RingRuntime::RingRuntime(const sc_core::sc_module_name& name, const RuntimeParameters& parameters,
                         Context& context)
    : Runtime(name, parameters, context), feeder_("feeder", fabric) {
    feeder_.engine.bind(engine);
}

void RingRuntime::begin() {
    const std::size_t barriers = inference_.barriers.size();
    programmed_.assign(barriers, false);
    is_consumed_.assign(barriers, false);
    horizon_ = 0;
    turn_ = 0;

    lists_.clear();
    for (const FeedList& list : inference_.feed_lists) {
        Progress& progress = lists_.emplace_back(Progress{list});
        if (progress.list.kind != EngineKind::dma) continue;
        // DMAs end in order, so one that is clean proves all before it clean.
        progress.cleaned_by.resize(barriers);
        for (std::size_t task = 0; task < progress.list.tasks.size(); ++task) {
            const std::uint32_t barrier = progress.list.tasks[task].gate.clean_after;
            if (barrier < barriers) progress.cleaned_by[barrier] = task + 1;
        }
    }

    for (int agent = 0; agent < agents.size(); ++agent)
        agents[agent]->on_running_dry(std::bind_front(&RingRuntime::on_ran_dry, this, agents[agent]->id()));

    // The first descriptors travel while the barriers are programmed.
    for (Progress& progress : lists_) feed(progress);
    step(FirmwareStep::program_barriers, [&] {
        for (const std::uint32_t first_use : inference_.initial_barriers) program_in_order(first_use);
    });
}

void RingRuntime::program_in_order(std::uint32_t virtual_barrier) {
    program(virtual_barrier);
    programmed_[virtual_barrier] = true;
    while (horizon_ < programmed_.size() && programmed_[horizon_]) ++horizon_;
}

void RingRuntime::on_consumed(std::uint32_t virtual_barrier) {
    const std::uint32_t next_use = inference_.barriers[virtual_barrier].next_use;
    if (next_use != no_barrier) step(FirmwareStep::program_barriers, [&] { program_in_order(next_use); });

    is_consumed_[virtual_barrier] = true;
    for (Progress& progress : lists_) {
        if (progress.list.kind == EngineKind::dma) {
            progress.clean =
                std::max(progress.clean, std::min(progress.cleaned_by[virtual_barrier], progress.released));
            continue;
        }
        for (; progress.clean < progress.released; ++progress.clean) {
            const std::uint32_t barrier = progress.list.tasks[progress.clean].gate.clean_after;
            if (barrier >= is_consumed_.size() || !is_consumed_[barrier]) break;
        }
    }
}

bool RingRuntime::advance() {
    // The lists take turns, so that a long one starves no engine.
    for (std::size_t tried = 0; tried < lists_.size(); ++tried) {
        Progress& progress = lists_.at(turn_++ % lists_.size());
        if (release(progress) || feed(progress)) return true;
    }
    return false;
}

/// Intel's compiler can put more DMAs than there are slots before the next barrier is consumed.
void RingRuntime::on_ran_dry(Engine agent, const Release& cause) {
    for (Progress& progress : lists_) {
        const FeedList& list = progress.list;
        if (list.kind != EngineKind::dma || progress.released != progress.clean + list.ring.slots ||
            fifo_for(list, 0).reader() != agent)
            continue;
        progress.clean = progress.released;
        interrupt(cause);
    }
}

std::size_t RingRuntime::feedable(const Progress& progress) {
    const FeedList& list = progress.list;
    std::size_t end = std::min(list.tasks.size(), progress.clean + list.ring.slots);
    if (list.kind == EngineKind::dma || progress.clean >= end) return end;

    const std::uint32_t parents_end = list.tasks[progress.clean].parent + list.parent_ring.slots;
    const auto first_without_slot =
        std::ranges::lower_bound(list.tasks, parents_end, {}, &FeedList::Task::parent);
    return std::min<std::size_t>(end, first_without_slot - list.tasks.begin());
}

bool RingRuntime::feed(Progress& progress) {
    const FeedList& list = progress.list;
    const std::size_t first = progress.requested;
    const std::size_t end = feedable(progress);
    if (progress.fed < first || end <= first) return false;

    Feeder::Copy parents{&list.parent_descriptors, list.parent_ring};
    if (list.kind != EngineKind::dma) {
        parents.first = first == 0 ? 0 : list.tasks[first - 1].parent + 1;
        parents.end = list.tasks[end - 1].parent + 1;
    }
    progress.requested = end;
    step(FirmwareStep::feed_descriptors, [&] {
        spend_ns(parameters_.feed_ns);
        feeder_.submit({.copies = {parents, {&list.descriptors, list.ring, first, end}},
                        .submitted = released_by(step_, Wait::enqueue),
                        .on_done = [this, &progress](const Release& cause) {
                            progress.fed = progress.requested;
                            interrupt(cause);
                        }});
    });
    return true;
}

WorkFifo& RingRuntime::fifo_for(const FeedList& list, std::size_t index) {
    return fabric.fifos->at(list.kind, list.tasks[index].unit, list.lane);
}

bool RingRuntime::release(Progress& progress) {
    const FeedList& list = progress.list;
    const auto next_is_ready = [&] {
        return progress.released < progress.fed && list.tasks[progress.released].gate.start_after <= horizon_;
    };
    if (!next_is_ready() || !has_room(fifo_for(list, progress.released))) return false;

    step(FirmwareStep::enqueue, [&] {
        const std::size_t first = progress.released;
        WorkFifo& fifo = fifo_for(list, first);
        spend_ns(parameters_.enqueue_ns);
        if (list.kind != EngineKind::dma) {
            do {
                fifo.push(list.ring.slot(progress.released++), step_);
            } while (list.is_linked && next_is_ready() && !fifo.is_full());
            return;
        }
        if (first == 0) fifo.push(list.ring.slot(first), step_);
        for (int agent = 0; agent < agents.size(); ++agent) {
            for (; agents[agent]->id() == fifo.reader() && next_is_ready(); ++progress.released)
                agents[agent]->allow_next(released_by(step_, Wait::descriptor));
        }
    });
    return true;
}

bool RingRuntime::has_enqueued_all() const {
    return std::ranges::all_of(
        lists_, [](const Progress& progress) { return progress.released == progress.list.tasks.size(); });
}

void RingRuntime::describe_wait(std::vector<std::string>& lines) const {
    for (const Progress& progress : lists_) {
        if (progress.released == progress.list.tasks.size()) continue;
        const FeedList::Task& task = progress.list.tasks[progress.released];
        std::string reason = "room in a work FIFO";
        if (progress.released == progress.fed) {
            reason = fmt::format("a ring slot, which virtual barrier {} frees",
                                 progress.list.tasks[progress.clean].gate.clean_after);
        } else if (task.gate.start_after > horizon_) {
            reason = fmt::format("virtual barrier {} to be programmed", horizon_);
        }
        lines.push_back(fmt::format("firmware: descriptor {:#x} for {} waits for {}",
                                    progress.list.descriptors.address_of(progress.released),
                                    vpu::name(make_engine(progress.list.kind, task.unit, progress.list.lane)),
                                    reason));
    }
}

}  // namespace vpu
