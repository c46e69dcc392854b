#include "models/ppe/ppe.h"

namespace vpu {

Ppe::Ppe(const sc_core::sc_module_name& name, Fabric& fabric) : Block(name), fabric_(fabric) {
    spawn("drain", [this] {
        for (;; draining_.pop()) finish(draining_.oldest());
    });
}

void Ppe::accept(Drain&& drain) {
    draining_.size() == 0 && drain.end <= now() ? finish(drain) : draining_.push(std::move(drain));
}

void Ppe::finish(Drain& drain) {
    auto& [task, variant, invariant, variant_bytes, end] = drain;
    fabric_.cmx->check_unchanged(variant, task.origin, variant_bytes);
    fabric_.cmx->check_unchanged(invariant, std::get<DpuWork>(task.work).invariant_origin,
                                 dpu_invariant_bytes(fabric_.platform));
    fabric_.end(task, previous_end_);
}

}  // namespace vpu
