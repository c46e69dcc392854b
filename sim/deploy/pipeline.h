#pragma once

#include "sim/deploy/machine.h"
#include "sim/deploy/request_queue.h"

namespace vpu {

/// One model of a scenario: its arrivals, and its stages with their threads and queues.
class Pipeline : public Block {
public:
    Pipeline(const sc_core::sc_module_name& name, int model, Machine& machine, Deployment& deployment);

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
    void follow_arrivals();
    void admit();
    void serve(int stage, int track);
    void work_on(Request& request, Stage& stage, const ActivityLog::Activity& label);
    void hand_on(Request& request, Stage& stage, RequestQueue& next, const ActivityLog::Activity& label);
    void retire(const Request& request);
    void count_unfinished(const Request& request);
    StageFigures figures_of(Stage& stage);

    int number_;
    const Scenario::Model& model_;
    const Period& measured_;
    Machine& machine_;
    Deployment& deployment_;
    int request_track_;
    std::deque<Stage> stages_;
    std::uint64_t next_request_ = 0;
    int in_flight_ = 0;
    sc_core::sc_event retired_;
    ModelFigures figures_;
    std::vector<Picoseconds> latencies_, waits_;
};

}  // namespace vpu
