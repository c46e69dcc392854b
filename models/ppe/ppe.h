#pragma once

#include "models/block/delay_line.h"
#include "models/fabric/fabric.h"

namespace vpu {

/// The DPU's post-processing stage. It drains a variant's last outputs while the MACs begin the next, and
/// ends variants in order.
class Ppe : public Block {
public:
    struct Drain {
        TaskEvent task;
        Address variant = 0, invariant = 0;  ///< where the descriptors lie in CMX
        std::size_t variant_bytes = 0;
        Picoseconds end = 0;
    };

    Ppe(const sc_core::sc_module_name& name, Fabric& fabric);

    void accept(Drain&& drain);

private:
    void finish(Drain& drain);

    Fabric& fabric_;
    DelayLine<Drain> draining_;
    Picoseconds previous_end_ = 0;
};

}  // namespace vpu
