#pragma once

#include "models/block/block.h"
#include "models/block/governor.h"
#include "models/block/jitter.h"
#include "models/block/visited_set.h"
#include "models/timeline/events.h"

namespace vpu {

/// The record of the inference that runs on one group of tiles. It numbers tasks, passes events on to the
/// sink, and knows whether any work is left.
class Journal {
public:
    Journal(Sink& sink, Jitter& jitter, const Governor& governor)
        : sink_(sink), jitter_(jitter), governor_(governor) {}

    void begin_inference(std::uint32_t inference);

    /// Notes that an engine has read the task's descriptor. Refuses one that it has met before.
    void visit(const TaskEvent& task);

    /// Notes the work that a transfer will take to simulate. Refuses more than an inference may have.
    void admit_transfer(std::uint64_t accesses);

    /// Gives the task its number and its start time. Refuses one past the limit.
    void start(TaskEvent& task);

    /// Emits the task. `previous_end` is when its engine ended the task before, and is moved on.
    void end(TaskEvent& task, Picoseconds& previous_end);

    template <typename Event>
    void record(Event event) {
        event.inference = inference_;
        event.time = now();
        sink_.record(event);
    }

    /// How long work on the chip takes this time: at the present clocks, and with any jitter.
    Picoseconds vary(Picoseconds duration) { return jitter_(at_present_clocks(duration)); }
    [[nodiscard]] Picoseconds at_present_clocks(Picoseconds duration) const {
        return governor_.stretch(duration);
    }

    // A list is open from when its head is enqueued until its last task has started.
    void open_list() { ++unfinished_; }
    void close_list() { finish_one(); }

    [[nodiscard]] bool is_idle() const { return unfinished_ == 0; }
    [[nodiscard]] const sc_core::sc_event& became_idle() const { return became_idle_; }

    /// For how long no task has been running.
    [[nodiscard]] Picoseconds quiet_time() const { return running_ > 0 ? 0 : now() - quiet_since_; }

    /// The end of the last task that was not the firmware's.
    [[nodiscard]] const Release& last_end() const { return last_end_; }

private:
    void finish_one();

    Sink& sink_;
    Jitter& jitter_;
    const Governor& governor_;
    std::uint32_t inference_ = 0;
    TaskId last_id_ = no_task;
    VisitedSet visited_;
    std::uint64_t transfers_ = 0, accesses_ = 0;
    int unfinished_ = 0, running_ = 0;
    Picoseconds quiet_since_ = 0;
    sc_core::sc_event became_idle_;
    Release last_end_;
};

/// Says that `task` releases something now.
inline Release released_by(const TaskEvent& task, Wait wait) { return {now(), task.id, task.engine, wait}; }

}  // namespace vpu
