#include <algorithm>

#include "models/support/error.h"
#include "sim/compiler/instructions/lowering.h"

// Quantisers and casts.
namespace vpu::compiler::lowering {
namespace {

struct Quantisation {
    std::vector<float> scales, zero_points;
    int axis = 0;
};

Quantisation quantisation_of(Lowering& lowering, const Node& node) {
    Quantisation result{lowering.reals(node, 1), {}};
    if (node.has(2)) result.zero_points = lowering.reals(node, 2);
    result.zero_points.resize(result.scales.size());
    if (result.scales.size() != 1)
        result.axis = axis_in(node.number("axis", 1), lowering.input(node, 0).shape.size());
    return result;
}

std::optional<Format> byte_format(const Quantisation& quantisation, DataType type) {
    if (quantisation.scales.size() != 1 || !(quantisation.scales[0] > 0) || bits(type) != 8 || is_float(type))
        return std::nullopt;
    return Format{DataType::u8, quantisation.scales[0],
                  static_cast<int>(quantisation.zero_points[0]) + (type == DataType::i8 ? 128 : 0)};
}

void lower_quantise(Lowering& lowering, const Node& node) {
    const DataType type = lowering.output(node).type;
    if (type != DataType::u8 && type != DataType::i8) refuse("quantising to {} is not supported", name(type));
    Quantisation quantisation = quantisation_of(lowering, node);
    const View view = lowering.operand(node, 0);
    if (const auto format = byte_format(quantisation, type))
        return lowering.define(node, quantise(lowering, view, *format));

    for (float& scale : quantisation.scales) scale = 1 / scale;
    const View levels =
        scale_shift(lowering, view, quantisation.axis, quantisation.scales, quantisation.zero_points);
    lowering.define(node, quantise(lowering, levels, {DataType::u8, 1, type == DataType::i8 ? 128 : 0}));
}

void lower_dequantise(Lowering& lowering, const Node& node) {
    Quantisation quantisation = quantisation_of(lowering, node);
    if (lowering.is_known(node, 0)) {
        Numbers numbers = lowering.numbers(node, 0);
        if (std::ranges::any_of(quantisation.zero_points, [](float zero) { return zero != 0; })) {
            const std::size_t run =
                quantisation.scales.size() == 1 ? 1 : dense_strides(numbers.shape)[quantisation.axis];
            for (std::size_t i = 0; i < numbers.values.size(); ++i)
                numbers.values[i] -= quantisation.zero_points[i / run % quantisation.scales.size()];
        }
        numbers.scales = quantisation.scales;
        numbers.axis = quantisation.axis;
        return lowering.define(node, std::move(numbers));
    }
    // The bytes stay as they are until a reader needs `f16`.
    const View view = lowering.stored(node, 0);
    const auto format = byte_format(quantisation, lowering.input(node, 0).type);
    if (format && lowering.format(view).type == DataType::u8)
        return lowering.define(node, lowering.relabel(view, *format));

    for (std::size_t i = 0; i < quantisation.scales.size(); ++i)
        quantisation.zero_points[i] *= -quantisation.scales[i];
    lowering.define(node, scale_shift(lowering, lowering.to_half(lowering.operand(node, 0)),
                                      quantisation.axis, quantisation.scales, quantisation.zero_points));
}

bool holds_all_of(DataType wide, DataType narrow) {
    return wide == narrow || (bits(wide) > bits(narrow) && (wide != DataType::u32 || narrow == DataType::u8));
}

void lower_cast(Lowering& lowering, const Node& node) {
    const DataType from = lowering.input(node, 0).type, type = lowering.output(node).type;
    const View view = lowering.operand(node, 0);
    if (lowering.output(node).is_boolean && is_wide_integer(from))
        return lowering.define(node, map_integers(lowering, "eltwise_not_equal", view, 0, type));
    if (lowering.output(node).is_boolean)
        return lowering.define(node,
                               map_elements(lowering, "eltwise_not_equal", {view, lowering.scalar(0)}, type));
    if (is_float(type) && is_float(from))
        return lowering.define(node, type == DataType::f16 ? lowering.to_half(view) : view);
    if (is_float(type))
        return lowering.define(
            node, lowering.in_fp32 ? lowering.to_plain(view, DataType::f32) : lowering.to_half(view));
    if (bits(type) < 8) refuse("casting to {} is not supported", name(type));

    // `convert` saturates, and a cast keeps the low bits, as adding zero does.
    DataType whole = from;
    if (is_float(from)) whole = holds_all_of(DataType::i32, type) ? DataType::i32 : DataType::i64;
    lowering.define(node, holds_all_of(type, whole) ? lowering.to_plain(view, type)
                                                    : map_integers(lowering, "eltwise_add",
                                                                   lowering.to_plain(view, whole), 0, type));
}

}  // namespace

std::optional<Format> quantised_format(Lowering& lowering, const Node& node) {
    if (!lowering.is_known(node, 1) || (node.has(2) && !lowering.is_known(node, 2))) return std::nullopt;
    return byte_format(quantisation_of(lowering, node), lowering.output(node).type);
}

View quantise(Builder& builder, const View& view, Format format) {
    return builder.format(view) == format ? view : builder.post_process(view, {}, format);
}

const Operators quantiser_operators{
    {"Cast", lower_cast},
    {"DequantizeLinear", lower_dequantise},
    {"QuantizeLinear", lower_quantise},
};

}  // namespace vpu::compiler::lowering
