#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "models/barrier/barrier_parameters.h"
#include "models/block/journal.h"
#include "models/isa/inference.h"

namespace vpu {

/// The barriers, as the engines and the firmware see them.
struct BarrierIf : virtual sc_core::sc_interface {
    /// Raised for a consumed barrier that was programmed with a virtual number.
    using Interrupt = std::function<void(std::uint32_t virtual_barrier, const Release& cause)>;

    virtual void reset(Interrupt on_consumed) = 0;
    virtual void program(int barrier, BarrierCounts counts, TaskId by, std::uint32_t virtual_barrier) = 0;
    [[nodiscard]] virtual bool final_is_produced() const = 0;
    [[nodiscard]] virtual int uses_ahead() const = 0;

    /// Refuses a task that names a barrier which these tiles lack.
    virtual void check(const TaskBarriers& barriers) const = 0;

    /// Blocks until the task's wait barriers are all open, and updates what released it.
    virtual void await(TaskEvent& task, Picoseconds wake) = 0;
    virtual void consume(const TaskEvent& task) = 0;
    virtual void produce(const TaskEvent& task) = 0;
};

/// The physical barriers of a group of tiles. A barrier is open once its producers have all signalled. When
/// its consumers have all started too, it is consumed and takes the next counts from its FIFO.
class Barriers : public Block, public BarrierIf {
public:
    Barriers(const sc_core::sc_module_name& name, const BarrierParameters& parameters, int tiles,
             Journal& journal);

    void reset(Interrupt on_consumed) override;
    void program(int barrier, BarrierCounts counts, TaskId by, std::uint32_t virtual_barrier) override;
    [[nodiscard]] bool final_is_produced() const override { return final_is_produced_; }
    [[nodiscard]] int uses_ahead() const override { return std::max(parameters_.fifo_depth, 1); }
    void check(const TaskBarriers& barriers) const override;
    void await(TaskEvent& task, Picoseconds wake) override;
    void consume(const TaskEvent& task) override;
    void produce(const TaskEvent& task) override;

    /// A line for each task that waits.
    void describe_waits(std::vector<std::string>& lines) const;

    /// The state of each barrier but the final one that is still in use.
    [[nodiscard]] std::vector<std::string> describe_unconsumed() const;

    /// A line for each barrier that still expects a producer.
    [[nodiscard]] std::vector<std::string> describe_unfinished() const;

private:
    struct Use {
        BarrierCounts counts;
        std::uint32_t virtual_barrier = no_barrier;
    };

    /// A task on its way through its wait barriers, which it passes one by one.
    struct Waiter {
        const TaskEvent* task = nullptr;  ///< null once it has passed them all
        BarrierMask left;
        Picoseconds delay = 0;
        Release opening;
        sc_core::sc_event may_start;
    };

    struct Barrier {
        Use present;
        int uses = 0;
        std::deque<Use> fifo;
        Release last_producer;
        std::vector<Waiter*> waiters;

        [[nodiscard]] bool is_open() const {
            return present.counts.producers == 0 && present.counts.consumers > 0;
        }
        [[nodiscard]] bool is_free() const {
            return present.counts.producers == 0 && present.counts.consumers == 0;
        }
    };

    void require(int barrier) const;
    bool pass_open_barriers(Waiter& waiter);
    void changed(int number, BarrierEvent::Change change, TaskId by);
    void reload(int number, TaskId by);
    void retire_if_consumed(int number, const TaskEvent& task);
    [[nodiscard]] std::string state_of(int number) const;

    const BarrierParameters& parameters_;
    Journal& journal_;
    std::vector<Barrier> barriers_;
    std::deque<Waiter> waiters_;
    std::vector<Waiter*> spare_waiters_;
    Interrupt on_consumed_;
    bool final_is_produced_ = false;
};

}  // namespace vpu
