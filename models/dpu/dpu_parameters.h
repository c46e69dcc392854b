#pragma once

#include "models/support/parameters.h"

namespace vpu {

struct DpuParameters {
    double clock_mhz = 0;
    int int8_macs = 0;

    void describe(ParameterTable& table) {
        table.add("clock_mhz", clock_mhz, 1, 1e6, "clock of the DPU and its PPE");
        table.add("int8_macs", int8_macs, 16, 1 << 24, "8-bit multiply-accumulates per cycle and tile");
    }
};

}  // namespace vpu
