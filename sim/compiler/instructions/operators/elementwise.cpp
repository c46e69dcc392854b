#include <algorithm>
#include <cmath>
#include <utility>

#include "models/support/error.h"
#include "models/values/float16.h"
#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {
namespace {

Shape common_shape(const std::vector<View>& operands) {
    Shape shape{1};
    for (const View& operand : operands) shape = broadcast_shapes(shape, operand.shape);
    return shape;
}

/// That of the largest computed operand, which then need not move.
Layout common_layout(const Builder& builder, const std::vector<View>& operands) {
    const View lead = std::ranges::max(operands, {}, [&](const View& view) {
                          return std::pair(!builder.is_constant(view), volume(view.shape));
                      }).broadcast(common_shape(operands));
    return builder.pixel_layout(lead, builder.channel_axis(lead));
}

/// An integer cannot be divided by zero, so there must be no spare pixel, which may hold one.
Layout without_spare_pixels(const Layout& layout) {
    Shape others = layout.shape;
    others[layout.channel_axis] = 1;
    const auto pixels = static_cast<int>(volume(others));
    if (pixels == layout.rows * layout.columns) return layout;
    return {layout.shape, layout.channel_axis, dense_strides(others), pixels, 1, layout.pitch};
}

bool divides(std::string_view kernel) {
    return kernel == "eltwise_div" || kernel == "eltwise_power" || kernel.ends_with("_mod");
}

/// A kernel with several operands itself broadcasts one pixel, or one channel.
View arrange_operand(Builder& builder, const View& operand, const Layout& layout) {
    View view = operand.broadcast(layout.shape);
    const int channels = layout.channel_axis;
    if (view.strides[channels] == 0) view.shape[channels] = 1;
    View pixel = view;
    for (int axis = 0; axis < view.rank(); ++axis) {
        if (axis != channels && view.strides[axis] == 0) pixel.shape[axis] = 1;
    }
    const bool one_pixel = volume(pixel.shape) == view.shape[channels];
    if (!one_pixel) return builder.arrange(view, layout.with_channels(view.shape[channels]));
    View vector = builder.arrange(pixel, Layout::pixels(pixel.shape, channels));
    // The kernel takes a scalar step wherever the operand starts again, so it gets a whole row of it.
    constexpr int least_rows = 32, least_pixels = 1024;
    const std::int64_t count = view.shape[channels];
    if (count == 1 || layout.rows < least_rows || layout.rows * layout.columns < least_pixels) return vector;
    const Shape row{1, layout.columns, count};
    return builder.arrange(builder.reshape(vector, {count}).broadcast(row), Layout::block(row));
}

/// As `map_elements`, on the stored values whatever their scale.
View map_stored(Builder& builder, std::string_view kernel, const std::vector<View>& operands, DataType result,
                std::vector<std::uint8_t> attributes) {
    Layout layout = common_layout(builder, operands);
    if (!is_float(result) && divides(kernel)) layout = without_spare_pixels(layout);
    std::vector<TensorId> inputs;
    inputs.reserve(operands.size());
    for (const View& operand : operands) {
        const bool alone = operands.size() == 1;
        inputs.push_back((alone ? builder.arrange(operand.broadcast(layout.shape), layout)
                                : arrange_operand(builder, operand, layout))
                             .tensor);
    }
    if (is_float(result)) result = builder.in_fp32 ? DataType::f32 : DataType::f16;
    View output = builder.allocate(layout, {result});
    builder.tensor(output).starts_filled = layout.pitch != layout.size().z;
    builder.emit(inputs, output.tensor,
                 KernelCall{std::string(kernel), std::move(attributes), KernelCall::Cut::pixels});
    return output;
}

/// The axis of `view` along which a constant varies, if the DPU can apply it: any, for a single value.
std::optional<int> scale_axis(const Lowering& lowering, const View& view, const Node& node,
                              std::size_t index) {
    const Value& value = lowering.input(node, index);
    if (!lowering.runs(scale_shift_to_depthwise_pass) || lowering.in_fp32 ||
        !lowering.is_known(node, index) || !is_float(value.type) || view.rank() == 0 ||
        value.shape.size() > view.shape.size())
        return std::nullopt;
    const std::int64_t count = volume(value.shape);
    // An image's channels are worth bringing innermost, since the next layer will want them there.
    const int present = lowering.channel_axis(view);
    for (const int channels : {present, view.rank() == 4 ? 1 : present}) {
        const int own = channels - (view.rank() - static_cast<int>(value.shape.size()));
        if (count == 1 || (own >= 0 && value.shape[own] == count && view.shape[channels] == count))
            return channels;
    }
    return std::nullopt;
}

/// Which of a commutative node's two inputs to treat as the constant one.
std::size_t constant_side(const Lowering& lowering, const Node& node) {
    return lowering.is_known(node, 0) ? 0 : 1;
}

void lower_with_kernel(Lowering& lowering, const Node& node, std::string_view kernel) {
    const DataType type = lowering.output(node).type;
    // Bytes may be held as fp16 or with a zero point, and a kernel wraps only among plain integers.
    const bool wraps = !is_float(type) && !lowering.output(node).is_boolean;
    const auto operand = [&](std::size_t index) {
        const View view = lowering.operand(node, index);
        const DataType own = lowering.input(node, index).type;
        if (wraps && is_float(own)) refuse("it would compute integers from floats in fp16");
        return wraps ? lowering.to_plain(view, own) : view;
    };
    std::vector<View> operands{operand(0), operand(1)};
    if (node.op == "Where") operands.push_back(operand(2));
    lowering.define(node, map_elements(lowering, kernel, operands, type));
}

void lower_sum(Lowering& lowering, const Node& node) {
    if (!is_float(lowering.output(node).type)) return lower_with_kernel(lowering, node, "eltwise_add");
    const std::size_t side = constant_side(lowering, node);
    lowering.define(node, add_input_to(lowering, lowering.operand(node, 1 - side), node, side));
}

/// A quantised gate needs no pass to become `f16`: the kernel reads its bytes, and the quantiser of the
/// product applies its scale.
std::optional<View> multiply_by_bytes(Lowering& lowering, const Node& node) {
    const Node* reader = lowering.only_reader(node);
    if (!lowering.runs(fuse_dequantise_pass) || lowering.in_fp32 || reader == nullptr ||
        reader->op != "QuantizeLinear" || lowering.is_known(node, 0) || lowering.is_known(node, 1))
        return std::nullopt;
    for (const std::size_t side : {1, 0}) {
        const View gate = lowering.operand(node, side), other = lowering.operand(node, 1 - side);
        const Format steps = lowering.format(gate), others = lowering.format(other);
        if (steps.type != DataType::u8 || steps.zero_point != 0 || others.type != DataType::u8 ||
            others.scale > 1)
            continue;
        const View product =
            map_stored(lowering, "eltwise_mul", {lowering.to_half(other), gate}, DataType::f16, {});
        return lowering.post_process(product, {.scale = {static_cast<float>(steps.scale)}});
    }
    return std::nullopt;
}

void lower_product(Lowering& lowering, const Node& node) {
    if (!is_float(lowering.output(node).type)) return lower_with_kernel(lowering, node, "eltwise_mul");
    if (const auto product = multiply_by_bytes(lowering, node)) return lowering.define(node, *product);
    const std::size_t side = constant_side(lowering, node);
    lowering.define(node, multiply_by_input(lowering, lowering.operand(node, 1 - side), node, side));
}

void lower_difference(Lowering& lowering, const Node& node) {
    const std::size_t side = constant_side(lowering, node);
    const View view = lowering.operand(node, 1 - side);
    const auto axis = scale_axis(lowering, view, node, side);
    if (!axis) return lower_with_kernel(lowering, node, "eltwise_sub");
    const float sign = side == 1 ? 1 : -1;
    std::vector<float> offsets = lowering.reals(node, side);
    for (float& offset : offsets) offset *= -sign;
    lowering.define(node, scale_shift(lowering, view, *axis, {sign}, offsets));
}

void lower_quotient(Lowering& lowering, const Node& node) {
    const View view = lowering.operand(node, 0);
    const auto axis = scale_axis(lowering, view, node, 1);
    const Value& divisor = lowering.input(node, 1);
    std::vector<float> factors;
    if (is_float(divisor.type) && lowering.is_known(node, 1)) factors = lowering.reals(node, 1);
    if (!axis && (are_lost_factors(factors) || std::ranges::any_of(factors, is_faint)))
        return lowering.define(node, map_in_fp32(lowering, "eltwise_div", view, divisor.shape, factors));
    if (!axis) return lower_with_kernel(lowering, node, "eltwise_div");
    for (float& factor : factors) factor = 1 / factor;
    lowering.define(node, scale_shift(lowering, view, *axis, factors, {0}));
}

void lower_is_nan(Lowering& lowering, const Node& node) {
    const View view = lowering.operand(node, 0);
    lowering.define(node, map_elements(lowering, "eltwise_not_equal", {view, view}, DataType::u8));
}

void lower_remainder(Lowering& lowering, const Node& node) {
    lower_with_kernel(lowering, node, node.number("fmod", 0) != 0 ? "eltwise_mod" : "eltwise_floor_mod");
}

void lower_power(Lowering& lowering, const Node& node) {
    if (!is_float(lowering.output(node).type) || !lowering.is_known(node, 1) ||
        lowering.reals(node, 1) != std::vector{2.0F})
        return lower_with_kernel(lowering, node, "eltwise_power");
    const View view = lowering.operand(node, 0);
    lowering.define(node, map_elements(lowering, "eltwise_mul", {view, view}));
}

void lower_binary(Lowering& lowering, const Node& node) {
    lower_with_kernel(lowering, node, operator_of(node).kernel);
}

}  // namespace

View map_elements(Builder& builder, std::string_view kernel, std::vector<View> operands, DataType result,
                  std::vector<std::uint8_t> attributes) {
    for (View& operand : operands) {
        const Format format = builder.format(operand);
        if (format != Format{format.type}) operand = builder.to_half(operand);
    }
    return map_stored(builder, kernel, operands, result, std::move(attributes));
}

View map_integers(Builder& builder, const std::string& kernel, const View& view, std::int64_t number,
                  DataType result) {
    const View other = builder.constant({}, std::span(&number, 1), builder.format(view).type);
    return map_elements(builder, kernel, {view, other}, result);
}

View magnitudes(Builder& builder, const View& view, DataType type) {
    if (is_float(type)) return map_elements(builder, "activation_abs", {view});
    View plain = builder.to_plain(view, type);
    if (type == DataType::u8 || type == DataType::u32) return plain;
    return map_elements(builder, "eltwise_max",
                        {plain, map_integers(builder, "eltwise_mul", plain, -1, type)}, type);
}

View map_in_fp32(Builder& builder, const std::string& kernel, const View& view, const Shape& shape,
                 std::span<const float> values) {
    const bool before = std::exchange(builder.in_fp32, true);
    View result = map_elements(builder, kernel, {view, builder.constant(shape, values)});
    builder.in_fp32 = before;
    return result;
}

bool are_lost_factors(std::span<const float> factors) {
    const float largest = largest_magnitude(factors);
    return largest > max_f16 || is_faint(largest);
}

View add(Builder& builder, const View& first, const View& second) {
    if (builder.in_fp32 || volume(first.shape) != volume(second.shape) ||
        volume(first.shape) != volume(common_shape({first, second})))
        return map_elements(builder, "eltwise_add", {first, second});
    DpuOperator work;
    work.operation = DpuOperation::add;
    std::vector<View> sides{first, second};
    if (!scale_quantised_sum(builder, first, second, work)) {
        for (View& side : sides) {
            if (builder.format(side).type != DataType::f32) side = builder.to_half(side);
        }
    }
    const Layout layout = common_layout(builder, sides);
    for (View& side : sides) side = builder.arrange(side.broadcast(layout.shape), layout);
    work.channels = layout.size().z;
    View output = builder.allocate(layout);
    builder.emit({sides[0].tensor, sides[1].tensor}, output.tensor, work);
    return output;
}

View multiply_by_input(Lowering& lowering, const View& view, const Node& node, std::size_t index) {
    if (const auto axis = scale_axis(lowering, view, node, index))
        return scale_shift(lowering, view, *axis, lowering.reals(node, index), {0});
    if (lowering.is_known(node, index)) {
        const std::vector<float> factors = lowering.reals(node, index);
        const bool masks = lowering.leeway.below && largest_magnitude(factors) >= least_mask_factor;
        if (are_lost_factors(factors) && !masks)
            return map_in_fp32(lowering, "eltwise_mul", view, lowering.input(node, index).shape, factors);
    }
    return map_elements(lowering, "eltwise_mul", {view, lowering.operand(node, index)});
}

View add_input_to(Lowering& lowering, const View& view, const Node& node, std::size_t index) {
    if (const auto axis = scale_axis(lowering, view, node, index))
        return scale_shift(lowering, view, *axis, {1}, lowering.reals(node, index));
    return add(lowering, view, lowering.operand(node, index));
}

const Operators elementwise_operators{
    {"Add", lower_sum},
    {"And", lower_binary, "eltwise_and"},
    {"Div", lower_quotient},
    {"Equal", lower_binary, "eltwise_equal"},
    {"Greater", lower_binary, "eltwise_greater"},
    {"GreaterOrEqual", lower_binary, "eltwise_greater_equal"},
    {"IsNaN", lower_is_nan},
    {"Less", lower_binary, "eltwise_less"},
    {"LessOrEqual", lower_binary, "eltwise_less_equal"},
    {"Max", lower_binary, "eltwise_max"},
    {"Min", lower_binary, "eltwise_min"},
    {"Mod", lower_remainder},
    {"Mul", lower_product},
    {"Or", lower_binary, "eltwise_logical_or"},
    {"Pow", lower_power},
    {"Sub", lower_difference},
    {"Where", lower_binary, "eltwise_select"},
    {"Xor", lower_binary, "eltwise_logical_xor"},
};

}  // namespace vpu::compiler::lowering
