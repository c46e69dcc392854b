#pragma once

#include <array>

#include "models/isa/kernel_attributes.h"

// The attributes of the kernels for colours, embeddings, products, transforms and rearrangements. Their lists
// are logical, with the batch or the height first, unless a comment says otherwise.

namespace vpu::kernels {

struct ColourAttributes {
    std::int64_t blue_first = 0;
    float scale = 1;

    void transfer(AttributeStream& stream) {
        stream(blue_first);
        stream.optional(scale);
    }
};

struct EmbeddingAttributes {
    enum class Bags { packed, by_offsets, by_segments };
    Bags bags = Bags::packed;
    std::int64_t segments = 0;
    std::int64_t default_row = -1;  ///< for an empty bag; -1 for zeros

    void transfer(AttributeStream& stream) {
        stream.marker(end_of_tensors);
        if (bags == Bags::by_segments) stream(segments);
        if (bags != Bags::packed) stream(default_row);
    }
};

struct ConvolutionAttributes {
    Integers strides, pads_before, pads_after, dilations;
    std::int64_t groups = 1;

    void transfer(AttributeStream& stream) {
        for (Integers* list : {&strides, &pads_before, &pads_after, &dilations}) stream.list(*list, 2);
        stream(groups);
    }
};

/// In deformable_convolution these follow the ConvolutionAttributes.
struct DeformationAttributes {
    std::int64_t groups = 1;         ///< of channels that share their offsets
    std::int64_t fades_at_edge = 0;  ///< a sample near the edge is interpolated with zeros
    Integers output_offset;          ///< of this invocation's part, innermost first

    void transfer(AttributeStream& stream) {
        stream(groups, fades_at_edge);
        stream.list(output_offset, 4);
    }
};

struct FourierAttributes {
    Integers axes;  ///< innermost first
    void transfer(AttributeStream& stream) { stream.counted_list(axes); }
};

struct RandomUniformAttributes {
    std::uint64_t global_seed = 0, operator_seed = 0;
    void transfer(AttributeStream& stream) { stream(global_seed, operator_seed); }
};

struct ImagePatchesAttributes {
    enum class Padding : std::int64_t { more_before, more_after, none };
    Integers window, strides, dilations;
    Padding padding = Padding::none;

    void transfer(AttributeStream& stream) {
        for (Integers* list : {&window, &strides, &dilations}) stream.list(*list, 2);
        stream(padding);
    }
};

/// space_to_batch, whose margins are padding, and batch_to_space, which crops them.
struct BatchBlockAttributes {
    Integers block, margins_before, margins_after;

    void transfer(AttributeStream& stream) {
        for (Integers* list : {&block, &margins_before, &margins_after}) {
            stream.list(*list, stream.rank);
            std::int64_t uninitialised = 0;
            for (int axis = stream.rank; axis < 5; ++axis) stream(uninitialised);
        }
    }
};

/// The axes are an input too, and only that is always there.
struct RollAttributes {
    std::array<std::int64_t, ShaveTensor::max_rank> constant_axes{};

    void transfer(AttributeStream& stream) {
        for (std::int64_t& axis : constant_axes) stream.optional(axis);
    }
};

struct ReverseAttributes {
    std::int64_t is_mask = 0;
    Integers axes;  ///< or a flag for each axis

    void transfer(AttributeStream& stream) {
        std::int64_t count = std::ssize(axes);
        stream(count, is_mask);
        stream.list(axes, count);
    }
};

struct CopyAttributes {
    Integers input_offsets, output_offsets;  ///< within larger tensors; the addresses already include them

    void transfer(AttributeStream& stream) {
        stream.list(input_offsets, stream.rank);
        stream.list(output_offsets, stream.rank);
    }
};

}  // namespace vpu::kernels
