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

/// Its lists are logical: the batch comes first.
struct PadDmaAttributes {
    PadAttributes pad;

    void transfer(AttributeStream& stream) {
        stream.list(pad.before, stream.rank);
        stream.list(pad.after, stream.rank);
        stream(pad.value, pad.mode);
    }
};

/// The scales are an input.
struct ScaledResizeAttributes {
    InterpolateAttributes resize;

    void transfer(AttributeStream& stream) {
        stream.optional_marker(end_of_tensors);
        stream(resize.mode, resize.coordinates, resize.rounding);
        stream.marker(0);  // antialiasing
        stream.list(resize.axes, 2);
        stream(resize.cubic_coefficient);
    }
};

}  // namespace vpu::kernels
