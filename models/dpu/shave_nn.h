#pragma once

#include "models/dpu/dispatch_parameters.h"
#include "models/fabric/fabric.h"

namespace vpu {

/// 3720: the small core that takes variants from a tile's work FIFO and loads them into the DPU's shadow
/// registers, one ahead of the variant that runs.
class ShaveNn : public Block {
public:
    ShaveNn(const sc_core::sc_module_name& name, int tile, const DispatchParameters& parameters,
            const Fabric& fabric);

    WorkFifo& shadow_registers() { return shadow_registers_; }

private:
    void dispatch_variants();

    Engine id_;
    const DispatchParameters& parameters_;
    const Fabric& fabric_;
    WorkFifo shadow_registers_;
};

}  // namespace vpu
