#include <algorithm>
#include <cmath>

#include "models/isa/kernel_attributes.h"
#include "models/support/error.h"
#include "sim/compiler/instructions/optimisations.h"

// Softmaxes, normalisations and reductions: each works on the channels of every pixel.
namespace vpu::compiler::lowering {
namespace {

View along_axis(Builder& builder, const View& view, int axis, KernelCall call, bool reduces = false) {
    const View source =
        builder.widened(builder.format(view).type == DataType::u8 ? builder.to_half(view) : view);
    const Layout layout = builder.pixel_layout(source, axis);
    const View input = builder.arrange(source, layout);
    const Layout result = reduces ? layout.with_channels(1) : layout;
    View output = builder.allocate(result, builder.format(input));
    builder.tensor(output).starts_filled = result.pitch != result.size().z;
    call.cut = KernelCall::Cut::pixels;
    builder.emit({input.tensor}, output.tensor, std::move(call));
    return output;
}

/// With the given axes last, and merged into one.
View merge_axes(Builder& builder, const View& view, const Axes& axes) {
    Axes order;
    Shape shape;
    for (int axis = 0; axis < view.rank(); ++axis) {
        if (std::ranges::count(axes, axis) > 0) continue;
        order.push_back(axis);
        shape.push_back(view.shape[axis]);
    }
    order.insert(order.end(), axes.begin(), axes.end());
    shape.push_back(volume(view.shape) / volume(shape));
    return builder.reshape(view.transposed(order), shape);
}

/// `call` must give the same if it takes an axis at a time, after which `last` takes the last one.
View reduce_axes(Builder& builder, View view, Axes axes, const KernelCall& call, const KernelCall& last) {
    if (axes.size() != 1 && volume(view.transposed(axes).shape) <= max_row_elements) {
        const View merged = merge_axes(builder, view, axes);
        return along_axis(builder, merged, merged.rank() - 1, last, true);
    }
    if (axes.size() > 1 && is_wide_integer(builder.format(view).type) &&
        (call.kernel == "reduce_mean" || call.kernel == "reduce_l2"))
        refuse("it would round its integers after each axis");
    std::ranges::sort(axes, {}, [&](std::int64_t axis) { return view.strides[axis]; });
    for (const std::int64_t axis : axes)
        view = along_axis(builder, view, static_cast<int>(axis), axis == axes.back() ? last : call, true);
    return view;
}

/// `sqrt(mean(x * x) + epsilon)`, without a square in fp16.
View root_mean_square(Builder& builder, const View& view, const Axes& axes, float epsilon) {
    const auto call_with = [](float added) {
        return KernelCall{"reduce_square", encoded(kernels::ReduceSquareAttributes{{1, {0}}, added})};
    };
    return reduce_axes(builder, view, axes, call_with(0), call_with(epsilon));
}

/// What `mvn1` does, for groups that are too large for it.
View standardise_in_steps(Builder& builder, const View& view, std::int64_t elements, float epsilon) {
    std::int64_t row = 1024;
    while (elements % row != 0) --row;
    const View groups = builder.reshape(view, {volume(view.shape) / elements, elements / row, row});
    const Shape per_group{groups.shape[0], 1, 1};
    const View mean = builder.reshape(reduce(builder, groups, {1, 2}, "reduce_mean"), per_group);
    const View centred = map_elements(builder, "eltwise_sub", {groups, mean});
    const View deviation = builder.reshape(root_mean_square(builder, centred, {1, 2}, epsilon), per_group);
    return builder.reshape(map_elements(builder, "eltwise_div", {centred, deviation}), view.shape);
}

void lower_softmax(Lowering& lowering, const Node& node) {
    const View view = lowering.operand(node, 0);
    const int axis = axis_in(node.number("axis", -1), view.rank());
    lowering.define(node, along_axis(lowering, view, axis,
                                     softmax_call(node.op == "Softmax" ? "softmax" : "log_softmax", 0)));
}

/// To mean 0 and variance 1 over the last axis of `groups`, a shape with the view's elements.
View standardise(Builder& builder, const View& view, const Shape& groups, const Node& node) {
    const float epsilon = node.attribute("epsilon", 1e-5F);
    if (groups.back() > max_row_elements) return standardise_in_steps(builder, view, groups.back(), epsilon);
    const KernelCall call{.kernel = "mvn1",
                          .attributes = encoded(kernels::Mvn1Attributes{.epsilon = epsilon}),
                          .pixels_are_planes = true};
    return builder.reshape(
        along_axis(builder, builder.reshape(view, groups), static_cast<int>(groups.size()) - 1, call),
        view.shape);
}

/// The view's shape with the axes that the node normalises merged into one.
Shape normalised_rows(const View& view, const Node& node) {
    Shape groups(view.shape.begin(), view.shape.begin() + axis_in(node.number("axis", -1), view.rank()));
    groups.push_back(volume(view.shape) / volume(groups));
    return groups;
}

void lower_rms_norm(Lowering& lowering, const Node& node) {
    const View view = lowering.operand(node, 0);
    const View rows = lowering.to_half(lowering.reshape(view, normalised_rows(view, node)));
    const std::int64_t length = rows.shape.back();
    if (length > max_row_elements) refuse("its rows are longer than {} elements", max_row_elements);
    const Layout layout = lowering.pixel_layout(rows, rows.rank() - 1);
    // The scale is left to the DPU, as a layer normalisation's is.
    const View ones = lowering.constant({length}, std::vector<float>(length, 1));
    const std::vector inputs{lowering.arrange(rows, layout).tensor,
                             lowering.arrange(ones, Layout::pixels({length}, 0)).tensor};
    View result = lowering.allocate(layout);
    lowering.tensor(result).starts_filled = layout.pitch != length;
    const kernels::OneReal epsilon{node.attribute("epsilon", 1e-5F)};
    lowering.emit(inputs, result.tensor, KernelCall{"rms_norm", encoded(epsilon), KernelCall::Cut::pixels});
    result = lowering.reshape(result, view.shape);
    lowering.define(node, node.has(1) ? multiply_by_input(lowering, result, node, 1) : result);
}

void lower_layer_norm(Lowering& lowering, const Node& node) {
    const View view = lowering.operand(node, 0);
    View result = standardise(lowering, view, normalised_rows(view, node), node);
    if (node.has(1)) result = multiply_by_input(lowering, result, node, 1);
    if (node.has(2)) result = add_input_to(lowering, result, node, 2);
    lowering.define(node, result);
}

void lower_instance_norm(Lowering& lowering, const Node& node) {
    const std::vector<float> factors = lowering.reals(node, 1), offsets = lowering.reals(node, 2);
    const View view = lowering.operand(node, 0);
    const Shape planes{view.shape[0], view.shape[1], volume(view.shape) / view.shape[0] / view.shape[1]};
    const View result = standardise(lowering, view, planes, node);
    // Exporters write a group normalisation as this one, with a scale of its own after it.
    const bool is_plain =
        std::ranges::count(factors, 1) + std::ranges::count(offsets, 0) == 2 * view.shape[1];
    lowering.define(node, is_plain ? result : scale_shift(lowering, result, 1, factors, offsets));
}

void lower_batch_norm(Lowering& lowering, const Node& node) {
    std::vector<float> factors = lowering.reals(node, 1), offsets = lowering.reals(node, 2);
    const std::vector<float> means = lowering.reals(node, 3), variances = lowering.reals(node, 4);
    for (std::size_t i = 0; i < factors.size(); ++i) {
        factors[i] /= std::sqrt(variances[i] + node.attribute("epsilon", 1e-5F));
        offsets[i] -= means[i] * factors[i];
    }
    lowering.define(node, scale_shift(lowering, lowering.operand(node, 0), 1, factors, offsets));
}

void lower_lrn(Lowering& lowering, const Node& node) {
    const auto size = node.number("size", 1);
    if (size % 2 != 1 || size > 255) refuse("a window of {} channels is not supported", size);
    const kernels::LrnAttributes lrn{node.attribute("alpha", 1e-4F),
                                     node.attribute("beta", 0.75F),
                                     node.attribute("bias", 1.0F),
                                     size,
                                     {0}};
    const View view = lowering.operand(node, 0);
    lowering.define(node, along_axis(lowering, view, axis_in(1, view.rank()), {"lrn", encoded(lrn)}));
}

void lower_lp_norm(Lowering& lowering, const Node& node) {
    const View view = lowering.operand(node, 0);
    const int axis = axis_in(node.number("axis", -1), view.rank());
    const View norm = reduce(lowering, view, {axis}, node.number("p", 2) == 1 ? "reduce_l1" : "reduce_l2");
    constexpr float least_half = 0x1p-24F;
    lowering.define(
        node,
        map_elements(lowering, "eltwise_div",
                     {view, map_elements(lowering, "eltwise_max", {norm, lowering.scalar(least_half)})}));
}

Axes reduced_axes(const Lowering& lowering, const Node& node, int rank) {
    Axes axes = node.has(1) ? lowering.integers(node, 1) : Axes{};
    if (axes.empty() && node.number("noop_with_empty_axes", 0) == 0) {
        for (int axis = 0; axis < rank; ++axis) axes.push_back(axis);
    }
    for (std::int64_t& axis : axes) axis = axis_in(axis, rank);
    std::ranges::sort(axes);
    axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
    return axes;
}

void lower_root_mean_square(Lowering& lowering, const Node& node) {
    const View view = lowering.operand(node, 0);
    View root =
        root_mean_square(lowering, view, node.attribute("axes", reduced_axes(lowering, node, view.rank())),
                         node.attribute("epsilon", 0.0F));
    if (const float factor = node.attribute("factor", 1.0F); factor != 1)
        root = scale_shift(lowering, root, 0, {factor}, {0});
    if (node.number("inverse", 0) != 0)
        root = map_elements(lowering, "eltwise_div", {lowering.scalar(1), root});
    lowering.define(node, root);
}

void lower_cumulative_sum(Lowering& lowering, const Node& node) {
    const View view = lowering.operand(node, 0);
    const kernels::CumSumAttributes sum{0, node.number("exclusive", 0), node.number("reverse", 0)};
    const int axis = axis_in(lowering.integers(node, 1).at(0), view.rank());
    lowering.define(node, along_axis(lowering, view, axis, {"cum_sum", encoded(sum)}));
}

/// A kernel would need the axis along the channels, which for a few branches means mostly padding.
bool is_cheaper_to_add_slices(const View& view, int axis) {
    constexpr std::int64_t most_slices = 4;
    return view.shape[axis] <= most_slices && view.inner_axis() != axis;
}

View add_slices(Builder& builder, const View& view, int axis) {
    View total = view.sliced(axis, 0, 1);
    for (std::int64_t place = 1; place < view.shape[axis]; ++place)
        total = add(builder, total, view.sliced(axis, place, 1));
    return total;
}

void lower_reduction(Lowering& lowering, const Node& node) {
    View view = lowering.operand(node, 0);
    const Axes axes = reduced_axes(lowering, node, view.rank());
    if (node.op == "ReduceSumSquare") view = map_elements(lowering, "eltwise_mul", {view, view});
    if (axes.empty() && (node.op == "ReduceL1" || node.op == "ReduceL2"))
        view = magnitudes(lowering, view, lowering.output(node).type);
    if (axes.empty()) return lowering.define(node, view);
    if (node.op == "ReduceMean" && view.rank() == 4 && axes == Axes{2, 3} && !lowering.in_fp32 &&
        is_float(lowering.output(node).type))
        return lowering.define(node, pool_globally(lowering, view, DpuOperation::average_pool));
    if (node.op == "ReduceSum" && axes.size() == 1 && is_float(lowering.output(node).type) &&
        is_cheaper_to_add_slices(view, static_cast<int>(axes[0])))
        return lowering.define(node, add_slices(lowering, view, static_cast<int>(axes[0])));
    const auto reduced =
        is_float(lowering.output(node).type) ? reduce_in_dpu(lowering, view, axes, node.op) : std::nullopt;
    lowering.define(node, reduced ? *reduced : reduce(lowering, view, axes, operator_of(node).kernel));
}

void lower_arg_extreme(Lowering& lowering, const Node& node) {
    if (node.number("select_last_index", 0) != 0) refuse("select_last_index is not supported");
    const View view = lowering.operand(node, 0);
    const KernelCall call{"topk", encoded(kernels::TopKAttributes{.smallest = node.op == "ArgMin" ? 1 : 0})};
    const View values = along_axis(lowering, view, axis_in(node.number("axis", 0), view.rank()), call, true);
    const Xyz size = lowering.tensor(values).size;
    const TensorId indices = lowering.allocate(Layout::block({size.y, size.x, 1}), {DataType::i32}).tensor;
    lowering.network.instructions.back().outputs.push_back(indices);
    lowering.define(node, lowering.convert(values.in(indices), DataType::i64));
}

}  // namespace

View reduce(Builder& builder, View view, Axes axes, std::string_view kernel) {
    const KernelCall call{std::string(kernel), encoded(kernels::ReduceAttributes{1, {0}})};
    return reduce_axes(builder, std::move(view), std::move(axes), call, call);
}

View softmax(Builder& builder, const View& view, int axis) {
    return along_axis(builder, view, axis, softmax_call("softmax", 0));
}

KernelCall softmax_call(const std::string& kernel, int padding) {
    KernelCall call{.kernel = kernel, .cut = KernelCall::Cut::pixels};
    call.attributes_of_piece = [padding](Xyz size, int pitch) {
        kernels::SoftmaxAttributes attributes{.padding = padding, .rank = 2};
        attributes.axes[0] = {size.z, size.z, 2, 2};
        attributes.axes[1] = {size.x * size.y, size.x * size.y, 2 * pitch, 2 * pitch};
        return encoded(attributes);
    };
    return call;
}

const Operators normalisation_operators{
    {"ArgMax", lower_arg_extreme},
    {"ArgMin", lower_arg_extreme},
    {"BatchNormalization", lower_batch_norm},
    {"CumSum", lower_cumulative_sum},
    {"InstanceNormalization", lower_instance_norm},
    {"LayerNormalization", lower_layer_norm},
    {"LogSoftmax", lower_softmax},
    {"LpNormalization", lower_lp_norm},
    {"LRN", lower_lrn},
    {"ReduceL1", lower_reduction, "reduce_l1"},
    {"ReduceL2", lower_reduction, "reduce_l2"},
    {"ReduceMax", lower_reduction, "reduce_max"},
    {"ReduceMean", lower_reduction, "reduce_mean"},
    {"ReduceMin", lower_reduction, "reduce_min"},
    {"ReduceProd", lower_reduction, "reduce_prod"},
    {"ReduceSum", lower_reduction, "reduce_sum"},
    {"ReduceSumSquare", lower_reduction, "reduce_sum"},
    {"RMSNormalization", lower_rms_norm},
    {"RootMeanSquare", lower_root_mean_square},
    {"Softmax", lower_softmax},
};

}  // namespace vpu::compiler::lowering
