#pragma once

#include "models/block/time_scales.h"
#include "models/dpu/dispatch_parameters.h"
#include "models/dpu/dpu_timing.h"
#include "models/dpu/weight_density.h"
#include "models/ppe/ppe.h"

namespace vpu {

/// A tile's MAC array. It takes a list of variants from its FIFO, reads each from CMX only when it gets to
/// it, and leaves the last outputs to the PPE.
class Dpu : public Block, public Scalable {
public:
    struct Parameters {
        const DpuParameters& dpu;
        const PpeParameters& ppe;
        const DispatchParameters& dispatch;
        const AssumedDensities& assumed_density;
    };

    Dpu(const sc_core::sc_module_name& name, int tile, const Parameters& parameters, WorkFifo& input,
        const Fabric& fabric);

private:
    void walk_lists();
    std::uint32_t run_variant(Address address, Release& free_since);
    Ppe::Drain read_variant(Address address);
    DpuCost cost_of(TaskEvent& task);

    int tile_;
    Parameters parameters_;
    WorkFifo& input_;
    const Fabric& fabric_;
    WeightDensity weight_density_;
    Ppe ppe_;
};

}  // namespace vpu
