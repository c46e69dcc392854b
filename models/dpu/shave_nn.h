#pragma once

#include "models/dpu/dispatch_parameters.h"
#include "models/fifo/work_fifo.h"

namespace vpu {

/// The small core that takes variants from a tile's work FIFO and loads them into the DPU's shadow
/// registers, one ahead of the variant that runs.
class ShaveNn : public Block {
public:
    sc_core::sc_port<WorkIf> input{"input"};
    sc_core::sc_export<WorkIf> output{"output"};

    ShaveNn(const sc_core::sc_module_name& name, int tile, const DispatchParameters& parameters,
            Journal& journal);

private:
    void dispatch_variants();

    Engine id_;
    const DispatchParameters& parameters_;
    Journal& journal_;
    WorkFifo shadow_registers_;
};

}  // namespace vpu
