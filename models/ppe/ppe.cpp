#include "models/ppe/ppe.h"

namespace vpu {

Ppe::Ppe(const sc_core::sc_module_name& name, Fabric& fabric) : Block(name), fabric_(fabric) {
    spawn("drain", [this] { drain_variants(); });
}

void Ppe::drain_variants() {
    Picoseconds previous_end = 0;
    for (;;) {
        auto& [task, variant, invariant, end] = draining_.oldest();
        fabric_.cmx->check_unchanged(variant, task.origin, dpu_variant_bytes(fabric_.platform));
        fabric_.cmx->check_unchanged(invariant, std::get<DpuWork>(task.work).invariant_origin,
                                     dpu_invariant_bytes(fabric_.platform));
        fabric_.end(task, previous_end);
        draining_.pop();
    }
}

}  // namespace vpu
