#include "models/npu/tile.h"

#include "models/isa/traits.h"

namespace vpu {

Tile::Tile(const sc_core::sc_module_name& name, int tile, const NpuParameters& parameters,
           const Fabric& fabric)
    : Block(name) {
    if (traits(fabric.platform).has_shave_nn)
        shave_nn_.emplace("shave_nn", tile, parameters.dispatch, fabric);
    WorkFifo& dpu_input = shave_nn_ ? shave_nn_->shadow_registers() : fabric.fifos.at(EngineKind::dpu, tile);
    dpu_.emplace(
        "dpu", tile,
        Dpu::Parameters{parameters.dpu, parameters.ppe, parameters.dispatch, parameters.assumed_density},
        dpu_input, fabric);

    for (int core = 0; core < shaves_per_tile; ++core) {
        const Engine id = make_engine(EngineKind::shave, tile, core);
        shaves_.emplace_back(identifier(id).c_str(), id, parameters.shave, fabric);
    }
}

}  // namespace vpu
