#pragma once

#include "models/isa/dpu_descriptor.h"

namespace vpu {

/// What the time of one variant depends on. It comes from descriptors or from a row of measurements.
struct DpuWorkload {
    DpuOperation operation = DpuOperation::convolution;
    Xyz input, output;
    Window window;
    Padding padding;
    MpeMode mode = MpeMode::cuboid_16x16;
    DataType input_type = DataType::u8;
    DataType output_type = DataType::u8;
    int weight_bits = 8;
    Permutation permutation = Permutation::zxy;
    double weight_density = 1;  ///< the share of weights that are stored and multiplied
    double input_density = 1;
    double output_copies = 1;  ///< writes per output element, with halos and multicast
};

DpuWorkload workload_of(const DpuInvariant& invariant, const DpuVariant& variant, double weight_density,
                        double input_density);

}  // namespace vpu
