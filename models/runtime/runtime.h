#pragma once

#include <deque>

#include "models/block/processor.h"
#include "models/fabric/fabric.h"
#include "models/runtime/runtime_parameters.h"

namespace vpu {

/// The firmware that runs one inference. It does one step at a time and sleeps until an interrupt when it has
/// none to do; its subclasses say what the steps are.
class Runtime : public Block {
public:
    sc_core::sc_port<Processor> processor{"processor"};  ///< which other firmware uses too
    Fabric fabric;

    /// Blocks until the inference has produced its final barrier and every engine is idle.
    void run(MappedInference inference);

    /// Lines on what the firmware is waiting for.
    virtual void describe_wait(std::vector<std::string>& lines) const = 0;

    [[nodiscard]] Management management() const { return inference_.management; }

protected:
    Runtime(const sc_core::sc_module_name& name, const RuntimeParameters& parameters, Context& context);

    virtual void begin() = 0;
    virtual void on_consumed(std::uint32_t virtual_barrier) = 0;

    /// Takes a step if there is one to take.
    virtual bool advance() = 0;
    [[nodiscard]] virtual bool has_enqueued_all() const = 0;

    /// Runs `body` as one step on the timeline.
    template <typename Body>
    void step(FirmwareStep what, Body&& body) {
        step_ = {.release = free_since_, .bound = "firmware", .work = FirmwareWork{what}};
        fabric.journal.start(step_);
        body();
        fabric.journal.end(step_, previous_end_);
        free_since_ = released_by(step_, Wait::engine);
    }

    /// Inside a step: spends the time of one more item.
    void spend_ns(double ns);
    void program(std::uint32_t virtual_barrier);
    void enqueue(WorkFifo& fifo, Address pointer);

    /// Whether `fifo` has room. If not, the runtime will wake when it has.
    bool has_room(const WorkFifo& fifo);

    void interrupt(const Release& cause);

    const RuntimeParameters& parameters_;
    MappedInference inference_;
    TaskEvent step_;
    std::vector<const WorkFifo*> full_fifos_;

private:
    [[nodiscard]] bool is_complete() const;
    void sleep();

    std::deque<std::uint32_t> consumed_;
    sc_core::sc_event interrupted_;
    Release interrupt_cause_;
    Release free_since_;
    Picoseconds previous_end_ = 0;
};

}  // namespace vpu
