#pragma once

#include "models/host/cargo.h"
#include "models/host/job_scheduler.h"

namespace vpu {

/// The way of a request through the harness, the framework, the drivers and the OS, and its way back. Each
/// blocks for that time, and adds its spans to the event.
void submit_request(const HostParameters& parameters, InferenceEvent& inference, const Cargo& inputs = {});
void complete_request(const HostParameters& parameters, InferenceEvent& inference, const Cargo& outputs = {});

/// What a request spends above the job scheduler one way, apart from its harness.
Picoseconds time_in_stack(const HostParameters& parameters, double SoftwareLayer::*way_us,
                          const Cargo& cargo);

/// The same for both ways.
Picoseconds time_in_host(const HostParameters& parameters, const Cargo& inputs, const Cargo& outputs);

/// A driver for a user's own platform: each request in flight has a thread, and is submitted again as soon as
/// it completes.
class Host : public Block {
public:
    struct Load {
        Address entry = 0;
        int requests = 1;
        int iterations = 1;
        Cargo inputs, outputs;
    };

    Host(const sc_core::sc_module_name& name, const HostParameters& parameters, const Load& load,
         JobScheduler& scheduler, Sink& sink);

    [[nodiscard]] bool is_done() const { return completed_ == load_.iterations; }

private:
    void infer();

    const HostParameters& parameters_;
    Load load_;
    JobScheduler& scheduler_;
    Sink& sink_;
    int submitted_ = 0, completed_ = 0;
};

}  // namespace vpu
