#pragma once

#include "models/isa/dpu_descriptor.h"

namespace vpu {

/// What the time of one variant depends on. It comes from descriptors or from a row of measurements.
struct DpuWorkload {
    DpuOperation operation = DpuOperation::convolution;
    Xyz input, output;
    Window window;
    bool window_reuse_disabled = false;
    Padding padding;
    MpeMode mode = MpeMode::cuboid_16x16;
    DataType input_type = DataType::u8;
    DataType output_type = DataType::u8;
    int weight_bits = 8;
    Permutation permutation = Permutation::zxy;
    double weight_density = 1;  ///< the share of weights that are stored and multiplied
    double input_density = 1;
    int stored_channels = 0;    ///< per pixel in memory; 0 means `input.z`
    int weighted_channels = 0;  ///< input channels that have weights; 0 means `input.z`
    bool input_swizzled = true;
    bool weights_swizzled = true;
    bool input_split = false;        ///< 3720: the input tensor lies in two tiles
    double remote_input_share = 0;   ///< of the input reads, those from the other tile
    double remote_output_share = 0;  ///< of the outputs, those also written to other tiles
};

DpuWorkload workload_of(const DpuInvariant& invariant, const DpuVariant& variant, double weight_density,
                        double input_density);

}  // namespace vpu
