#include "models/npu/tile.h"

#include "models/isa/traits.h"

namespace vpu {

Tile::Tile(const sc_core::sc_module_name& name, int tile, const NpuParameters& parameters, Context& context,
           const BlockFactory& make)
    : Block(name), fabric{context} {
    if (traits(context.platform).has_shave_nn)
        shave_nn_.emplace("shave_nn", tile, parameters.dispatch, context.journal);
    dpu_ = make.dpu("dpu", parameters, make_engine(EngineKind::dpu, tile), context);
    shaves_.init(shaves_per_tile, [&](const char* shave, int core) {
        return make.shave(shave, parameters, make_engine(EngineKind::shave, tile, core), context).release();
    });

    if (shave_nn_) {
        shave_nn_->input.bind(dpu_input);
        dpu_->input.bind(shave_nn_->output);
    } else {
        dpu_->input.bind(dpu_input);
    }
    sc_core::sc_assemble_vector(shaves_, &ListEngine::input).bind(shave_inputs);
    dpu_->fabric.bind(fabric.ddr, fabric.cmx, fabric.barriers, fabric.fifos);
    for (ListEngine& shave : shaves_)
        shave.fabric.bind(fabric.ddr, fabric.cmx, fabric.barriers, fabric.fifos);
}

}  // namespace vpu
