#pragma once

#include "models/support/parameters.h"

namespace vpu {

/// How work gets from a tile's FIFO into its DPU.
struct DispatchParameters {
    double variant_ns = 0;
    double wake_ns = 0;

    void describe(ParameterTable& table) {
        table.add("variant_ns", variant_ns, 0, 1e6,
                  "SHAVE-NN, if there is one, loads one variant's registers, while the variant before runs");
        table.add("wake_ns", wake_ns, 0, 1e6,
                  "from the opening of a barrier to the start of a DPU that waits for it");
    }
};

/// Densities for sparse operands whose maps a run for timing cannot read. Reports say when they are used.
struct AssumedDensities {
    double weights = 0;
    double activations = 0;

    void describe(ParameterTable& table) {
        table.add("weights", weights, 0.001, 1,
                  "share of nonzero weights, where the map is no constant of the blob");
        table.add("activations", activations, 0.001, 1, "share of nonzero values in a sparse input");
    }
};

}  // namespace vpu
