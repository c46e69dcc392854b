#pragma once

#include "models/support/parameters.h"

namespace vpu {

struct PpeParameters {
    double elements_per_cycle = 0;
    double float_elements_per_cycle = 0;
    double per_channel_float_elements_per_cycle = 0;

    void describe(ParameterTable& table) {
        table.add("elements_per_cycle", elements_per_cycle, 1, 1e6,
                  "outputs of 8 bits or fewer post-processed per DPU cycle");
        table.add("float_elements_per_cycle", float_elements_per_cycle, 1, 1e6,
                  "outputs of 16 or 32 bits post-processed per DPU cycle");
        table.add("per_channel_float_elements_per_cycle", per_channel_float_elements_per_cycle, 1, 1e6,
                  "the same when each channel has its own scale and bias, as after a convolution");
    }
};

}  // namespace vpu
