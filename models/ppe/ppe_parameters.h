#pragma once

#include "models/support/parameters.h"

namespace vpu {

struct PpeParameters {
    double elements_per_cycle = 0;

    void describe(ParameterTable& table) {
        table.add("elements_per_cycle", elements_per_cycle, 1, 1e6, "outputs post-processed per DPU cycle");
    }
};

}  // namespace vpu
