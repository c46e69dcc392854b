#pragma once

#include "models/support/parameters.h"

namespace vpu {

struct BarrierParameters {
    int per_tile = 0;
    int fifo_depth = 0;
    double latency_ns = 0;

    void describe(ParameterTable& table) {
        table.add("per_tile", per_tile, 1, 128, "physical barriers that each tile brings");
        table.add("fifo_depth", fifo_depth, 0, 1024,
                  "later uses that a barrier holds beside its present one");
        table.add("latency_ns", latency_ns, 0, 1e6,
                  "from a barrier's last signal to the start of a waiting task");
    }
};

}  // namespace vpu
