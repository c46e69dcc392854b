#pragma once

#include <limits>

#include "models/shave_kernels/attribute_stream.h"

// The attributes of each kernel that has any, in the order of their bytes. Unless a comment says otherwise,
// axes are counted and listed in memory order, innermost first. A flag is true unless it is zero.

namespace vpu::kernels {

/// activation_elu, activation_swish and leaky_relu_fp16.
struct OneReal {
    float value = 0;
    void transfer(AttributeStream& stream) { stream(value); }
};

/// activation_clamp (low, high), activation_hardsigmoid (slope, offset) and activation_selu (alpha, lambda).
struct TwoReals {
    float first = 0, second = 0;
    void transfer(AttributeStream& stream) { stream(first, second); }
};

/// round_fp16 (whether ties go away from zero) and gather_elements (the axis).
struct OneInteger {
    std::int64_t value = 0;
    void transfer(AttributeStream& stream) { stream(value); }
};

struct GatherAttributes {
    std::int64_t axis = 0, batch_axes = 0, index_rank = 1;
    void transfer(AttributeStream& stream) { stream(axis, batch_axes, index_rank); }
};

struct Mvn1Attributes {
    std::int64_t across_channels = 0, normalise_variance = -1;
    float epsilon = 0;
    void transfer(AttributeStream& stream) { stream(across_channels, normalise_variance, epsilon); }
};

/// softmax and log_softmax. The compiler merges the tensor's axes, and `axis` counts the merged ones.
struct SoftmaxAttributes {
    struct Axis {
        std::int32_t input_size = 1, output_size = 1, input_stride = 0, output_stride = 0;
    };
    std::int32_t axis = 0;
    std::int32_t padding = 0;  ///< elements at the end of the axis that take no part
    std::int32_t mode = 1;     ///< which of the kernel's loops runs: 1 for axis 0, else 3
    std::int32_t rank = 0;
    std::array<Axis, ShaveTensor::max_rank> axes{};

    void transfer(AttributeStream& stream) {
        stream(axis, padding, mode, rank);
        for (int i = 0; i < rank && i < ShaveTensor::max_rank; ++i) stream(axes.at(i));
    }
};

}  // namespace vpu::kernels
