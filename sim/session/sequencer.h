#pragma once

#include "sim/session/machine.h"
#include "sim/session/request_queue.h"

namespace vpu {

/// Drives one model of a scenario: its arrivals, and its stages with their threads and queues. Every run goes
/// through here, since a lone blob is a scenario of one stage.
class Sequencer : public Block {
public:
    Sequencer(const sc_core::sc_module_name& name, int model, Machine& machine);

    /// Gives the model's figures after the run, and adds its stages to the resources.
    ModelFigures finish();

private:
    struct Stage {
        Stage(const Scenario::Stage& stage_plan, const Period& measured, ActivityLog& log, int counter)
            : plan(stage_plan), queue(plan.queue, measured, log, counter) {}

        const Scenario::Stage& plan;
        RequestQueue queue;
        std::int64_t served = 0;
        double waited_us = 0, worked_us = 0, on_device_us = 0;  ///< summed over the requests served
        double working = 0, blocked = 0, holding_pes = 0;       ///< shares of the measured period, summed
    };

    void keep_in_flight();
    void let_in_late(int request);
    void follow_arrivals();
    void admit();
    void serve(int stage, int track);
    Machine::Execution run_parts(const Scenario::Stage& plan, const ActivityLog::Activity& label);
    void work_on(QueuedRequest& request, Stage& stage, const ActivityLog::Activity& label);
    void hand_on(QueuedRequest& request, Stage& stage, RequestQueue& next,
                 const ActivityLog::Activity& label);
    void retire(const QueuedRequest& request);
    void count_unfinished(const QueuedRequest& request);
    StageFigures figures_of(Stage& stage);

    int number_;
    const Scenario::Model& model_;
    const Period& measured_;
    Machine& machine_;
    Deployment& deployment_;
    int request_track_;
    std::deque<Stage> stages_;
    std::int64_t next_request_ = 0;
    int in_flight_ = 0, allowed_in_flight_;
    Picoseconds last_on_device_ = 0;
    bool has_enough_ = false;
    sc_core::sc_event may_admit_;
    ModelFigures figures_;
};

}  // namespace vpu
