#pragma once

#include "models/isa/kernel_attributes.h"

// The attributes of the kernels that serve dynamic shapes and control flow, as in kernel_attributes.h.

namespace vpu::kernels {

struct ConcatAttributes {
    std::array<Integers, 2> offsets;  ///< of each input in the output, when both are at their bounds

    void transfer(AttributeStream& stream) {
        for (Integers& offset : offsets) stream.list(offset, std::max(stream.rank, 4));
    }
};

struct LoopSelectAttributes {
    void transfer(AttributeStream& stream) {
        stream.marker(0);  // it selects, and does not concatenate
        stream(axis, stride);
    }

    std::int64_t axis = 0, stride = 0;  ///< of a concatenation
};

/// The scales are an input.
struct ScaledResizeAttributes : InterpolateAttributes {
    void transfer(AttributeStream& stream) {
        stream.marker(end_of_tensors);
        stream(mode, coordinates, rounding);
        stream.marker(0);  // antialiasing
        stream.list(axes, 2);
        stream(cubic_coefficient);
    }
};

}  // namespace vpu::kernels
