#pragma once

#include "models/block/memo.h"
#include "models/dpu/dispatch_parameters.h"
#include "models/dpu/dpu_timing.h"
#include "models/dpu/weight_density.h"
#include "models/fabric/list_engine.h"
#include "models/ppe/ppe.h"

namespace vpu {

/// Reads the variants of one DPU from CMX, and decodes those that it has not met before.
class VariantReader {
public:
    /// A variant, and its cost when it last ran.
    struct Known {
        DpuWork work;
        std::optional<DpuCost> cost;
    };

    VariantReader(Engine dpu, Fabric& fabric) : dpu_(dpu), fabric_(fabric) {}

    /// The variant that a work FIFO's entry or a link points to, as a task for this DPU.
    Ppe::Drain read(Address pointer);
    Known& last_read() { return *last_read_; }

private:
    Engine dpu_;
    Fabric& fabric_;
    Memo<Shared<DpuInvariant>> invariants_;
    Memo<Known> variants_;
    std::vector<std::uint8_t> last_invariant_;
    Digest of_invariant_ = 0;
    Known* last_read_ = nullptr;
};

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
    const DpuCost& cost_of(TaskEvent& task, VariantReader::Known& known);

    Parameters parameters_;
    VariantReader reader_{id_, fabric};
    WeightDensity weight_density_;
    Ppe ppe_;
};

}  // namespace vpu
