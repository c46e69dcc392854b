#include "models/dpu/shave_nn.h"

namespace vpu {

ShaveNn::ShaveNn(const sc_core::sc_module_name& name, int tile, const DispatchParameters& parameters,
                 const Fabric& fabric)
    : Block(name),
      id_(make_engine(EngineKind::firmware, tile, 2)),
      parameters_(parameters),
      fabric_(fabric),
      shadow_registers_("shadow_registers", id_, 1, fabric.journal) {
    spawn("dispatch", [this] { dispatch_variants(); });
}

void ShaveNn::dispatch_variants() {
    WorkFifo& fifo = fabric_.fifos.at(EngineKind::dpu, id_.unit);
    Release free_since;
    Picoseconds previous_end = 0;
    for (;;) {
        const auto [pointer, enqueued] = fifo.pop(free_since);
        TaskEvent step{.engine = id_,
                       .release = enqueued,
                       .bound = "firmware",
                       .work = FirmwareWork{FirmwareStep::dispatch, 1}};
        step.release.keep_later(free_since);
        while (shadow_registers_.is_full()) {
            wait(shadow_registers_.popped());
            step.release.keep_later(shadow_registers_.room_made());
        }
        fabric_.journal.start(step);
        sleep_for(fabric_.journal.vary(from_ns(parameters_.variant_ns)));
        shadow_registers_.push(pointer, step);
        fabric_.journal.end(step, previous_end);
        fabric_.journal.close_list();
        free_since = released_by(step, Wait::engine);
    }
}

}  // namespace vpu
