#pragma once

#include "models/support/parameters.h"

namespace vpu {

/// One kind of unit that a SHAVE's instruction word feeds.
struct UnitParameters {
    int slots = 1;
    double latency_cycles = 0;

    void describe(ParameterTable& table) {
        table.add("slots", slots, 1, 64, "operations that start in one cycle");
        table.add("latency_cycles", latency_cycles, 1, 1e4, "until a result can be used");
    }
};

/// What times kernels in the DSL, and no others; sim/python/vpu_sim/dsl/_timing.py reads these keys.
struct CoreParameters {
    UnitParameters vector, scalar, integer, compare, memory;
    double word_cycles = 0;
    double function_cycles = 0;
    double function_latency_cycles = 0;
    double routine_steps = 0;
    double halving_cycles = 0;
    double branch_cycles = 0;
    double dma_start_cycles = 0;

    void describe(ParameterTable& table) {
        table.group("vector", vector);
        table.group("scalar", scalar);
        table.group("integer", integer);
        table.group("compare", compare);
        table.group("memory", memory);
        table.add("word_cycles", word_cycles, 0.01, 1e4, "for which a word of CMX holds a memory port");
        table.add("function_cycles", function_cycles, 1, 1e4,
                  "for which an fp16 division or function, such as exp, holds its unit");
        table.add("function_latency_cycles", function_latency_cycles, 1, 1e4, "until its result can be used");
        table.add("routine_steps", routine_steps, 1, 1e4,
                  "dependent operations in a division or function of any other type");
        table.add("halving_cycles", halving_cycles, 0, 1e4,
                  "of a reduction, each time that it halves the lanes");
        table.add("branch_cycles", branch_cycles, 1, 1e4,
                  "an if, entering a loop, or a trip of one that is not pipelined");
        table.add("dma_start_cycles", dma_start_cycles, 0, 1e6,
                  "writing a descriptor and handing it to the DMA");
    }
};

}  // namespace vpu
