#pragma once

#include "models/host/cargo.h"
#include "models/host/job_scheduler.h"

namespace vpu {

/// The way of a request through the harness, the framework, the drivers and the OS, and its way back. Each
/// blocks for that time, and adds its spans to the event.
void submit_request(const HostParameters& parameters, InferenceEvent& inference, const Cargo& inputs = {});
void complete_request(const HostParameters& parameters, InferenceEvent& inference, const Cargo& outputs = {});

/// The application and the software under it. Each request in flight has a thread of its own, so its host
/// work overlaps the device work of the others, and it is submitted again as soon as it completes.
class Host : public Block {
public:
    struct Load {
        Address entry = 0;
        int requests = 1;
        int iterations = 1;
        Cargo inputs, outputs;
        /// Above 1, one request runs alone, and then the others begin at so many even steps through an
        /// inference. Groups of tiles that begin together can stay in step for ever, which no real chip is
        /// exact enough for.
        int phases = 1;
    };

    Host(const sc_core::sc_module_name& name, const HostParameters& parameters, const Load& load,
         JobScheduler& scheduler, Sink& sink);

    /// The requests in flight still complete.
    void stop_submitting() { load_.iterations = submitted_; }

    [[nodiscard]] bool is_done() const { return completed_ == load_.iterations; }

private:
    InferenceEvent infer();
    void run_request(int request);

    const HostParameters& parameters_;
    Load load_;
    JobScheduler& scheduler_;
    Sink& sink_;
    int submitted_ = 0, completed_ = 0;
    sc_core::sc_event first_completed_;
    Picoseconds phase_step_ = 0;
};

}  // namespace vpu
