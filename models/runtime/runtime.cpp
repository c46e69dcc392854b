#include "models/runtime/runtime.h"

namespace vpu {

Runtime::Runtime(const sc_core::sc_module_name& name, const RuntimeParameters& parameters, Context& context)
    : Block(name), fabric{context}, parameters_(parameters) {}

void Runtime::run(MappedInference inference) {
    inference_ = std::move(inference);
    fabric.barriers->reset([this](std::uint32_t virtual_barrier, const Release& cause) {
        consumed_.push_back(virtual_barrier);
        interrupt(cause);
    });
    fabric.cmx->reset();
    fabric.fifos->reset(inference_.management == Management::full);
    consumed_.clear();
    free_since_ = {};

    step(FirmwareStep::start_up, [&] { spend_ns(parameters_.start_up_us * 1e3); });
    begin();
    while (!is_complete()) {
        full_fifos_.clear();
        if (!consumed_.empty()) {
            const std::uint32_t virtual_barrier = consumed_.front();
            consumed_.pop_front();
            on_consumed(virtual_barrier);
        } else if (!advance()) {
            sleep();
        }
    }
}

bool Runtime::is_complete() const {
    return fabric.barriers->final_is_produced() && fabric.journal.is_idle() && has_enqueued_all();
}

void Runtime::sleep() {
    interrupt_cause_ = {};
    if (full_fifos_.empty()) {
        wait(interrupted_ | fabric.journal.became_idle());
    } else {
        sc_core::sc_event_or_list events = interrupted_ | fabric.journal.became_idle();
        for (const WorkFifo* fifo : full_fifos_) events |= fifo->popped();
        wait(events);
    }
    for (const WorkFifo* fifo : full_fifos_) {
        if (!fifo->is_full()) free_since_.keep_later(fifo->room_made());
    }
    if (interrupt_cause_.by == no_task || is_complete()) return;
    free_since_.keep_later(interrupt_cause_);
    step(FirmwareStep::interrupt, [&] { spend_ns(parameters_.interrupt_ns); });
}

void Runtime::interrupt(const Release& cause) {
    interrupt_cause_.keep_later(cause);
    interrupted_.notify();
}

void Runtime::spend_ns(double ns) {
    ++std::get<FirmwareWork>(step_.work).count;
    processor->work_for(fabric.journal.vary(from_ns(ns)));
}

void Runtime::program(std::uint32_t virtual_barrier) {
    spend_ns(parameters_.program_barrier_ns);
    const VirtualBarrier& use = inference_.barriers[virtual_barrier];
    const BarrierCounts counts{use.producers, use.consumers, virtual_barrier == inference_.final_barrier};
    fabric.barriers->program(use.physical, counts, step_.id, virtual_barrier);
}

void Runtime::enqueue(WorkFifo& fifo, Address pointer) {
    spend_ns(parameters_.enqueue_ns);
    fifo.push(pointer, step_);
}

bool Runtime::has_room(const WorkFifo& fifo) {
    if (fifo.is_full()) full_fifos_.push_back(&fifo);
    return !fifo.is_full();
}

}  // namespace vpu
