#include "models/dpu/shave_nn.h"

namespace vpu {

ShaveNn::ShaveNn(const sc_core::sc_module_name& name, int tile, const DispatchParameters& parameters,
                 Journal& journal)
    : Block(name),
      id_(make_engine(EngineKind::firmware, tile, 2)),
      parameters_(parameters),
      journal_(journal),
      shadow_registers_("shadow_registers", id_, 1, journal) {
    output.bind(shadow_registers_);
    spawn("dispatch", [this] { dispatch_variants(); });
}

void ShaveNn::dispatch_variants() {
    Release free_since;
    Picoseconds previous_end = 0;
    for (;;) {
        const auto [pointer, enqueued] = input->pop(free_since);
        TaskEvent step{.engine = id_,
                       .release = enqueued,
                       .bound = "firmware",
                       .work = FirmwareWork{FirmwareStep::dispatch, 1}};
        step.release.keep_later(free_since);
        while (shadow_registers_.is_full()) {
            wait(shadow_registers_.popped());
            step.release.keep_later(shadow_registers_.room_made());
        }
        journal_.start(step);
        sleep_for(journal_.vary(from_ns(parameters_.variant_ns)));
        shadow_registers_.push(pointer, step);
        journal_.end(step, previous_end);
        journal_.close_list();
        free_since = released_by(step, Wait::engine);
    }
}

}  // namespace vpu
