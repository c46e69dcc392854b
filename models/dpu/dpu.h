#pragma once

#include "models/dpu/dispatch_parameters.h"
#include "models/dpu/dpu_timing.h"
#include "models/dpu/weight_density.h"
#include "models/fabric/list_engine.h"
#include "models/ppe/ppe.h"

namespace vpu {

/// The variant that a work FIFO's entry or a link points to, decoded into a task for that DPU.
Ppe::Drain read_variant(Engine dpu, Address pointer, Fabric& fabric);

/// A tile's MAC array. It takes a list of variants from its FIFO, reads each from CMX only when it gets to
/// it, and leaves the last outputs to the PPE.
class Dpu : public ListEngine {
public:
    struct Parameters {
        const DpuParameters& dpu;
        const PpeParameters& ppe;
        const DispatchParameters& dispatch;
        const AssumedDensities& assumed_density;
    };

    Dpu(const sc_core::sc_module_name& name, Engine id, const Parameters& parameters, Context& context);

private:
    Address run_task(Address pointer) override;
    DpuCost cost_of(TaskEvent& task);

    Parameters parameters_;
    WeightDensity weight_density_;
    Ppe ppe_;
};

}  // namespace vpu
