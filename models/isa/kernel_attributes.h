#pragma once

#include <algorithm>
#include <limits>

#include "models/isa/attribute_stream.h"

// The attributes of each kernel that has any, in the order of their bytes. Unless a comment says otherwise,
// axes are counted and listed in memory order, innermost first. A flag is true unless it is zero.

namespace vpu::kernels {

/// They end the tensor references of kernels that have optional inputs.
constexpr std::int64_t end_of_tensors = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t mask_follows = std::numeric_limits<std::int64_t>::min();

/// activation_elu, activation_swish, leaky_relu_fp16 and rms_norm (epsilon).
struct OneReal {
    float value = 0;
    void transfer(AttributeStream& stream) { stream(value); }
};

/// activation_clamp (low, high), activation_hardsigmoid (slope, offset) and activation_selu (alpha, lambda).
struct TwoReals {
    float first = 0, second = 0;
    void transfer(AttributeStream& stream) { stream(first, second); }
};

/// round_fp16 (whether ties go away from zero), gather_elements and scatter_update (the axis), and rope (its
/// mode).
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

/// The softmaxes and exp_stabilized. The compiler merges the axes, and `axis` counts the
/// merged ones.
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

struct GatherNdAttributes {
    std::int64_t batch_axes = 0;
    std::vector<std::int32_t> sizes;  ///< of the data before the compiler merged its axes

    void transfer(AttributeStream& stream) {
        auto rank = static_cast<std::int32_t>(sizes.size());
        stream(batch_axes, rank);
        sizes.resize(std::clamp(rank, 0, ShaveTensor::max_rank));
        for (std::int32_t& size : sizes) stream(size);
    }
};

struct OneHotAttributes {
    std::int64_t axis = 0, depth = 0;
    float on = 1, off = 0;
    std::int64_t wrap_negative = 0;

    void transfer(AttributeStream& stream) {
        stream(axis, depth, on, off);
        stream.added_later(wrap_negative);
    }
};

struct ScatterElementsAttributes {
    enum class Reduction : std::int64_t { none, sum, product, minimum, maximum };
    std::int64_t axis = 0;
    Reduction reduction = Reduction::none;
    std::int64_t uses_initial_value = -1;
    void transfer(AttributeStream& stream) { stream(axis, reduction, uses_initial_value); }
};

struct Mvn1SumAttributes {
    std::int64_t across_channels = 0, normalise_variance = -1;
    void transfer(AttributeStream& stream) { stream(across_channels, normalise_variance); }
};

struct Mvn1NormAttributes {
    std::int64_t across_channels = 0, normalise_variance = -1;
    std::int64_t in_fp32 = 0;  ///< we compute more finely either way

    void transfer(AttributeStream& stream) {
        stream(across_channels, normalise_variance);
        stream.optional(in_fp32);
    }
};

struct Mvn1MeanVarAttributes {
    Integers whole_shape;  ///< N, C, H, W
    std::int64_t across_channels = 0, normalise_variance = -1, channels_per_group = 1;
    float epsilon = 0;

    void transfer(AttributeStream& stream) {
        stream.list(whole_shape, 4);
        stream(across_channels, normalise_variance, channels_per_group, epsilon);
    }
};

struct Mvn6Attributes {
    static constexpr std::int64_t has_scale = 2, has_bias = 4;
    std::int64_t tensors = 9;  ///< a bit each for the input, the scale, the bias and the output
    std::int64_t normalise_variance = -1, epsilon_outside_root = 0;
    float epsilon = 0;
    Integers axes;

    void transfer(AttributeStream& stream) {
        stream.marker(mask_follows);
        stream(tensors, normalise_variance, epsilon_outside_root, epsilon);
        stream.counted_list(axes);
    }
};

struct NormalizeL2Attributes {
    float epsilon = 0;
    std::int64_t epsilon_is_floor = 0;  ///< else it is added to the sum of squares
    Integers axes;                      ///< logical: 0 is the batch

    void transfer(AttributeStream& stream) {
        stream(epsilon, epsilon_is_floor);
        stream.counted_list(axes);
    }
};

struct LrnAttributes {
    float alpha = 0, beta = 0, bias = 0;
    std::int64_t size = 1;
    Integers axes;

    void transfer(AttributeStream& stream) {
        stream(alpha, beta, bias, size);
        stream.counted_list(axes);
    }
};

struct ReduceAttributes {
    std::int64_t keeps_axes = 1;
    Integers axes;

    void transfer(AttributeStream& stream) {
        stream(keeps_axes);
        stream.counted_list(axes);
    }
};

struct ReduceSquareAttributes {
    ReduceAttributes reduction;
    float epsilon = 0;
    std::int64_t scale = 1;

    void transfer(AttributeStream& stream) {
        reduction.transfer(stream);
        for (std::size_t axis = reduction.axes.size(); axis < 4; ++axis) stream.marker(0);
        stream(epsilon);
        stream.optional(scale);
    }
};

struct CumSumAttributes {
    std::int64_t axis = 0, exclusive = 0, reverse = 0;
    void transfer(AttributeStream& stream) { stream(axis, exclusive, reverse); }
};

struct TopKAttributes {
    enum class Order : std::int64_t { any, by_value, by_index };
    std::int64_t axis = 0, smallest = 0;
    Order order = Order::by_value;
    std::int64_t count = 1;
    void transfer(AttributeStream& stream) { stream(axis, smallest, order, count); }
};

/// The pools. Each list is depth, height, width.
struct PoolAttributes {
    bool has_dilations = false;  ///< avg_pool16 and max_pool8
    bool is_average = false;
    Integers window, strides, dilations{1, 1, 1}, pads_before, pads_after;
    std::int64_t excludes_padding = 1;

    void transfer(AttributeStream& stream) {
        stream.list(window, 3);
        stream.list(strides, 3);
        if (has_dilations) stream.list(dilations, 3);
        stream.list(pads_before, 3);
        stream.list(pads_after, 3);
        if (is_average) stream(excludes_padding);
    }
};

/// In max_pool8 these follow the PoolAttributes. Each list is N, C, D, H, W.
struct PoolIndexAttributes {
    std::int64_t first_axis = 0;  ///< of those that an index runs over
    Integers whole_input, whole_output, input_offset, output_offset;

    void transfer(AttributeStream& stream) {
        stream(first_axis);
        for (Integers* list : {&whole_input, &whole_output, &input_offset, &output_offset})
            stream.list(*list, 5);
    }
};

/// An invocation computes a part of the whole output from a part of the whole input.
struct InterpolateAttributes {
    enum class Mode : std::int64_t { nearest, linear, linear_onnx, cubic };
    enum class Coordinates : std::int64_t {
        half_pixel,
        pytorch_half_pixel,
        asymmetric,
        tf_half_pixel,
        align_corners
    };
    enum class Rounding : std::int64_t { ties_down, ties_up, down, up, simple };

    Mode mode = Mode::nearest;
    Coordinates coordinates = Coordinates::half_pixel;
    Rounding rounding = Rounding::ties_down;
    std::array<float, 4> unused_offsets{};
    Integers whole_input, whole_output;
    Integers axes;  ///< logical: 0 is the batch
    float cubic_coefficient = -0.75F;
    Integers input_offset, output_offset;
    std::int64_t uses_scales = 0;  ///< unless it is 1, a scale is the ratio of the whole sizes
    std::array<float, 2> scales{1, 1};

    void transfer(AttributeStream& stream) {
        stream.marker(end_of_tensors);
        stream(mode, coordinates, rounding);
        stream.marker(0);  // antialiasing
        stream(unused_offsets);
        for (Integers* sizes : {&whole_input, &whole_output}) stream.list(*sizes, 4, /*may_be_dynamic=*/true);
        stream.list(axes, 2);
        stream(cubic_coefficient);
        stream.list(input_offset, 4);
        stream.list(output_offset, 4);
        stream.added_later(uses_scales, scales);
    }
};

struct GridSampleAttributes {
    enum class Mode : std::int64_t { bilinear, bicubic, nearest };
    enum class Padding : std::int64_t { zeros, border, reflection };
    std::int64_t align_corners = 0;
    Mode mode = Mode::bilinear;
    Padding padding = Padding::zeros;
    void transfer(AttributeStream& stream) { stream(align_corners, mode, padding); }
};

struct ReverseSequenceAttributes {
    std::int64_t batch_axis = 0, axis = 0;
    void transfer(AttributeStream& stream) { stream(batch_axis, axis); }
};

/// Lists are logical: the batch comes first.
struct StridedSliceAttributes {
    Integers begins, ends, steps;
    std::array<std::int64_t, 3> is_constant{1, 1, 1};  ///< for each list; the others are inputs

    void transfer(AttributeStream& stream) {
        stream.marker(end_of_tensors);
        stream.list(begins, 4);
        ends.resize(4);
        for (std::int64_t& end : ends) stream(end);
        stream.list(steps, 4);
        stream(is_constant);
    }
};

struct PadAttributes {
    enum class Mode : std::int64_t { constant, edge, reflect, symmetric };
    Integers before, after;
    float value = 0;
    Mode mode = Mode::constant;
    std::int64_t tensors = 0b10001;  ///< a bit each for the input, `before`, `after`, `value` and the output

    void transfer(AttributeStream& stream) {
        if (stream.optional_marker(mask_follows)) stream(tensors);
        stream.list(before, stream.rank);
        stream.list(after, stream.rank);
        stream(value, mode);
    }
};

struct ReorderAttributes {
    Integers sources;  ///< the input's axis for each of the output's
    void transfer(AttributeStream& stream) { stream.list(sources, stream.rank); }
};

struct TileAttributes {
    Integers repeats;  ///< logical: the batch comes first
    void transfer(AttributeStream& stream) { stream.counted_list(repeats); }
};

/// depth_to_space and space_to_depth.
struct BlockAttributes {
    std::int64_t size = 1, depth_first = 0;
    std::int64_t deep_padding = 0, wide_padding = 0;  ///< last channels, which take no part

    void transfer(AttributeStream& stream) {
        stream(size, depth_first);
        stream.optional(deep_padding, wide_padding);
    }
};

struct FakeQuantizeAttributes {
    enum class Format : std::int64_t { integers = -1, e4m3 = 1, e5m2 = 2 };
    std::int64_t levels = 256;  ///< of the integers
    Format format = Format::integers;
    void transfer(AttributeStream& stream) { stream(levels, format); }
};

/// quantize and dequantize. A `Word` holds the bits of an fp16, or is a float if either side is wider.
template <typename Word = std::uint16_t>
struct QuantizeAttributes {
    std::int64_t axis = -1;  ///< -1 if one scale serves the whole tensor
    std::vector<Word> scales, zero_points;

    void transfer(AttributeStream& stream) {
        constexpr std::int64_t max_count = 1 << 20;
        std::int64_t count = std::ssize(scales);
        stream(axis, count);
        for (auto* list : {&scales, &zero_points}) {
            list->resize(std::clamp<std::int64_t>(count, 0, max_count));
            for (Word& word : *list) stream(word);
            Word padding = 0;
            for (std::size_t i = list->size(); i * sizeof(Word) % 8 != 0; ++i) stream(padding);
        }
    }
};

struct LstmAttributes {
    enum class Direction : std::int64_t { forward, reverse, both };
    Direction direction = Direction::forward;
    std::int64_t tensors = 0b11'1111'0111;      ///< a bit each; the fourth is the sequence lengths
    std::array<std::int64_t, 2> first_steps{};  ///< of a part of the sequence, forward and in reverse

    void transfer(AttributeStream& stream) {
        if (stream.optional_marker(mask_follows)) stream(tensors);
        stream(direction);
        stream.optional(first_steps);
    }
};

}  // namespace vpu::kernels
