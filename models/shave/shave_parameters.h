#pragma once

#include "models/shave/core_parameters.h"

namespace vpu {

/// How much faster than Intel measured them the loops of some kernels are. An estimated kernel follows the
/// measured one that it is derived from.
struct FamilySpeedups {
    double activation = 1, eltwise = 1, softmax = 1, mvn = 1;

    void describe(ParameterTable& table) {
        table.add("activation", activation, 1e-3, 1e6,
                  "the same for activations, and kernels estimated from them");
        table.add("eltwise", eltwise, 1e-3, 1e6, "the same for kernels of two operands");
        table.add("softmax", softmax, 1e-3, 1e6, "the same for softmax, and kernels estimated from it");
        table.add("mvn", mvn, 1e-3, 1e6, "the same for normalisations");
    }
};

/// What all kernels share. The cost of each kernel is in configs/shave/.
struct ShaveParameters {
    double clock_mhz = 0;
    double boot_us = 0;
    double cold_start_us = 0;
    double call_cycles = 0;
    double ddr_access_ns = 0;
    int ddr_access_bytes = 1024;
    double cache_operation_cycles = 0;
    double default_cycles_per_element = 0;
    double scalar_step_cycles = 0;
    double kernel_speedup = 1;
    FamilySpeedups speedup;
    CoreParameters core;

    void describe(ParameterTable& table) {
        table.add("clock_mhz", clock_mhz, 1, 1e6, "clock of the SHAVE cores");
        table.add("boot_us", boot_us, 0, 1e6,
                  "start of the SHAVE runtime, before a cold inference's first kernel");
        table.add("cold_start_us", cold_start_us, 0, 1e6, "cache misses when a core first runs a kernel");
        table.add("call_cycles", call_cycles, 0, 1e9, "entering any kernel and reading its arguments");
        table.add("ddr_access_ns", ddr_access_ns, 0, 1e6,
                  "stall for each run of a tensor that a kernel reaches in DDR");
        table.add("ddr_access_bytes", ddr_access_bytes, 1, 1 << 30,
                  "what one such stall brings; a longer run has more");
        table.add("cache_operation_cycles", cache_operation_cycles, 0, 1e9, "a cache flush or invalidation");
        table.add("default_cycles_per_element", default_cycles_per_element, 0, 1e6,
                  "of a kernel that is not recognised");
        table.add("scalar_step_cycles", scalar_step_cycles, 0, 1e6,
                  "one step of scalar code: an index, a load, a comparison and a branch");
        table.add("kernel_speedup", kernel_speedup, 1e-3, 1e6,
                  "divides the time that kernels spend in their loops");
        table.group("speedup", speedup);
        table.group("core", core);
    }
};

}  // namespace vpu
