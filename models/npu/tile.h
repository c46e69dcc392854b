#pragma once

#include <optional>

#include "models/dpu/shave_nn.h"
#include "models/npu/block_factory.h"

namespace vpu {

/// A DPU and two SHAVEs. Where there is a SHAVE-NN, the DPU's work passes through it.
class Tile : public Block {
public:
    sc_core::sc_port<WorkIf> dpu_input{"dpu_input"};
    sc_core::sc_vector<sc_core::sc_port<WorkIf>> shave_inputs{"shave_input", shaves_per_tile};
    Fabric fabric;

    Tile(const sc_core::sc_module_name& name, int tile, const NpuParameters& parameters, Context& context,
         const BlockFactory& make);

private:
    std::optional<ShaveNn> shave_nn_;
    std::unique_ptr<ListEngine> dpu_;
    sc_core::sc_vector<ListEngine> shaves_{"shave"};
};

}  // namespace vpu
