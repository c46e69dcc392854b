#include "models/barrier/barrier.h"

#include <algorithm>

#include "models/support/error.h"
#include "models/support/words.h"

namespace vpu {

Barriers::Barriers(const sc_core::sc_module_name& name, const BarrierParameters& parameters, int tiles,
                   Journal& journal)
    : Block(name),
      parameters_(parameters),
      journal_(journal),
      barriers_(std::min(tiles * parameters.per_tile, BarrierMask::capacity)) {}

void Barriers::reset(Interrupt on_consumed) {
    on_consumed_ = std::move(on_consumed);
    for (Barrier& barrier : barriers_) {
        barrier.present = {};
        barrier.uses = 0;
        barrier.fifo.clear();
    }
    final_is_produced_ = false;
}

void Barriers::require(int barrier) const {
    if (barrier >= std::ssize(barriers_)) {
        refuse(
            "barrier {} is used, and these tiles have {} (barrier.per_tile is {}); recompile for this chip",
            barrier, barriers_.size(), parameters_.per_tile);
    }
}

void Barriers::check(const TaskBarriers& barriers) const {
    for (const int barrier : barriers.wait) require(barrier);
    for (const int barrier : barriers.post) require(barrier);
}

void Barriers::program(int barrier, BarrierCounts counts, TaskId by, std::uint32_t virtual_barrier) {
    require(barrier);
    barriers_[barrier].fifo.push_back({counts, virtual_barrier});
    reload(barrier, by);
    if (std::ssize(barriers_[barrier].fifo) > parameters_.fifo_depth) {
        throw ScheduleFault(
            fmt::format("the FIFO of barrier {} overflows its {} entries", barrier, parameters_.fifo_depth));
    }
}

void Barriers::reload(int number, TaskId by) {
    Barrier& barrier = barriers_[number];
    while (barrier.is_free() && !barrier.fifo.empty()) {
        barrier.present = barrier.fifo.front();
        barrier.fifo.pop_front();
        barrier.last_producer = {};
        ++barrier.uses;
        changed(number, BarrierEvent::Change::programmed, by);
    }
}

bool Barriers::pass_open_barriers(Waiter& waiter) {
    for (; !waiter.left.empty(); ++waiter.left) {
        Barrier& barrier = barriers_[*waiter.left];
        if (!barrier.is_open()) {
            barrier.waiters.push_back(&waiter);
            return false;
        }
        waiter.opening.keep_later(barrier.last_producer);
    }
    waiter.task = nullptr;
    waiter.opening.time += waiter.delay;
    return true;
}

void Barriers::await(TaskEvent& task, Picoseconds wake) {
    if (spare_waiters_.empty()) spare_waiters_.push_back(&waiters_.emplace_back());
    Waiter& waiter = *spare_waiters_.back();
    spare_waiters_.pop_back();
    waiter.task = &task;
    waiter.left = task.barriers().wait;
    waiter.delay = from_ns(parameters_.latency_ns) + wake;
    waiter.opening = {};

    pass_open_barriers(waiter) ? sleep_until(waiter.opening.time) : wait(waiter.may_start);
    task.release.keep_later(waiter.opening);
    spare_waiters_.push_back(&waiter);
}

void Barriers::consume(const TaskEvent& task) {
    for (const int number : task.barriers().wait) {
        if (!barriers_[number].is_open()) {
            throw ScheduleFault(fmt::format("{}: the {} is one consumer too many for {}",
                                            vpu::name(task.engine), describe(task), state_of(number)));
        }
        --barriers_[number].present.counts.consumers;
        changed(number, BarrierEvent::Change::consumed, task.id);
        retire_if_consumed(number, task);
    }
}

void Barriers::produce(const TaskEvent& task) {
    for (const int number : task.barriers().post) {
        Barrier& barrier = barriers_[number];
        BarrierCounts& counts = barrier.present.counts;
        if (counts.producers == 0) {
            throw ScheduleFault(fmt::format("{}: the {} is one producer too many for {}",
                                            vpu::name(task.engine), describe(task), state_of(number)));
        }
        --counts.producers;
        barrier.last_producer.keep_later(
            {now(), task.id, task.engine, Wait::barrier, static_cast<std::int16_t>(number)});
        if (counts.is_final && counts.producers == 0) final_is_produced_ = true;
        changed(number, BarrierEvent::Change::produced, task.id);
        retire_if_consumed(number, task);
    }
}

void Barriers::changed(int number, BarrierEvent::Change change, TaskId by) {
    Barrier& barrier = barriers_[number];
    const BarrierCounts& counts = barrier.present.counts;
    journal_.record(BarrierEvent{.by = by,
                                 .use = barrier.uses - 1,
                                 .barrier = number,
                                 .producers = static_cast<std::uint16_t>(counts.producers),
                                 .consumers = static_cast<std::uint16_t>(counts.consumers),
                                 .change = change});
    VPU_LOG("barrier", SC_FULL, "task {} changes {}", by, state_of(number));
    if (!barrier.is_open()) return;
    for (Waiter* waiter : barrier.waiters) {
        if (pass_open_barriers(*waiter)) notify_at(waiter->may_start, waiter->opening.time);
    }
    barrier.waiters.clear();
}

void Barriers::retire_if_consumed(int number, const TaskEvent& task) {
    if (!barriers_[number].is_free()) return;
    const std::uint32_t consumed = barriers_[number].present.virtual_barrier;
    reload(number, task.id);
    if (consumed != no_barrier && on_consumed_) {
        on_consumed_(consumed,
                     {now(), task.id, task.engine, Wait::barrier, static_cast<std::int16_t>(number)});
    }
}

std::string Barriers::state_of(int number) const {
    const Barrier& barrier = barriers_[number];
    if (barrier.is_free()) {
        return fmt::format("barrier {}, which is {}", number,
                           barrier.uses == 0 ? "not programmed" : "used up and not programmed again");
    }
    const Use& use = barrier.present;
    const std::string label =
        use.virtual_barrier == no_barrier ? "" : fmt::format(" (virtual {})", use.virtual_barrier);
    return fmt::format("barrier {}{}, which has {} and {} left", number, label,
                       counted(use.counts.producers, "producer"), counted(use.counts.consumers, "consumer"));
}

std::vector<std::string> Barriers::describe_unconsumed() const {
    std::vector<std::string> lines;
    for (int number = 0; number < std::ssize(barriers_); ++number) {
        const Barrier& barrier = barriers_[number];
        if (!barrier.is_free() && !barrier.present.counts.is_final) lines.push_back(state_of(number));
    }
    return lines;
}

void Barriers::describe_waits(std::vector<std::string>& lines) const {
    std::vector<const TaskEvent*> tasks;
    for (const Waiter& waiter : waiters_) {
        if (waiter.task != nullptr) tasks.push_back(waiter.task);
    }
    std::ranges::sort(tasks, {}, &TaskEvent::engine);
    for (const TaskEvent* task : tasks) {
        for (const int number : task->barriers().wait) {
            if (barriers_[number].is_open()) continue;
            lines.push_back(fmt::format("{}: the {} waits for {}", vpu::name(task->engine), describe(*task),
                                        state_of(number)));
        }
    }
}

std::vector<std::string> Barriers::describe_unfinished() const {
    std::vector<std::string> lines;
    for (int number = 0; number < std::ssize(barriers_); ++number) {
        if (barriers_[number].present.counts.producers > 0)
            lines.push_back("no task is left to signal " + state_of(number));
    }
    return lines;
}

}  // namespace vpu
