#include <algorithm>
#include <cmath>

#include "models/isa/kernel_attributes.h"
#include "models/support/error.h"
#include "sim/compiler/instructions/lowering.h"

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
        KernelCall call;
        call.kernel = "reduce_square";
        call.attributes = kernels::encode_attributes(kernels::ReduceSquareAttributes{{1, {0}}, added}, 4);
        return call;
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
    const int axis = resolve_axis(node.attribute<std::int64_t>("axis", -1), view.rank());
    lowering.define(node, along_axis(lowering, view, axis,
                                     softmax_call(node.op == "Softmax" ? "softmax" : "log_softmax", 0)));
}

/// To mean 0 and variance 1 over the last axis of `groups`, a shape with the view's elements.
View standardise(Builder& builder, const View& view, const Shape& groups, const Node& node) {
    const float epsilon = node.attribute("epsilon", 1e-5F);
    if (groups.back() > max_row_elements) return standardise_in_steps(builder, view, groups.back(), epsilon);
    KernelCall call;
    call.kernel = "mvn1";
    call.attributes = kernels::encode_attributes(kernels::Mvn1Attributes{.epsilon = epsilon}, 4);
    call.pixels_are_planes = true;
    return builder.reshape(
        along_axis(builder, builder.reshape(view, groups), static_cast<int>(groups.size()) - 1, call),
        view.shape);
}

/// The view's shape with the axes that the node normalises merged into one.
Shape normalised_rows(const View& view, const Node& node) {
    Shape groups(view.shape.begin(),
                 view.shape.begin() + resolve_axis(node.attribute<std::int64_t>("axis", -1), view.rank()));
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
    KernelCall call;
    call.kernel = "rms_norm";
    call.attributes = kernels::encode_attributes(kernels::OneReal{node.attribute("epsilon", 1e-5F)}, 4);
    call.cut = KernelCall::Cut::pixels;
    lowering.emit(inputs, result.tensor, call);
    result = lowering.reshape(result, view.shape);
    lowering.define(node, Lowering::has(node, 1) ? multiply_by_input(lowering, result, node, 1) : result);
}

void lower_layer_norm(Lowering& lowering, const Node& node) {
    const View view = lowering.operand(node, 0);
    View result = standardise(lowering, view, normalised_rows(view, node), node);
    if (Lowering::has(node, 1)) result = multiply_by_input(lowering, result, node, 1);
    if (Lowering::has(node, 2)) result = add_input_to(lowering, result, node, 2);
    lowering.define(node, result);
}

/// Input `index` with a value for each channel, from one that may have a value for each group.
std::vector<float> per_channel(Lowering& lowering, const Node& node, std::size_t index) {
    const Shape& shape = lowering.input(node, 0).shape;
    const std::vector<float> given = lowering.reals(node, index);
    if (shape.size() < 2 || given.empty() || shape[1] % given.size() != 0)
        refuse("its input {} does not fit its channels", index);
    std::vector<float> values;
    for (const float value : given) values.insert(values.end(), shape[1] / given.size(), value);
    return values;
}

void lower_group_norm(Lowering& lowering, const Node& node) {
    const std::vector<float> factors = per_channel(lowering, node, 1),
                             offsets = per_channel(lowering, node, 2);
    const View view = lowering.operand(node, 0);
    const std::int64_t groups = node.attribute("num_groups", view.shape[1]);
    if (groups < 1 || view.shape[1] % groups != 0) refuse("{} groups do not divide its channels", groups);
    const View result = standardise(
        lowering, view, {view.shape[0], groups, volume(view.shape) / view.shape[0] / groups}, node);
    lowering.define(node, scale_shift(lowering, result, 1, factors, offsets));
}

void lower_batch_norm(Lowering& lowering, const Node& node) {
    if (node.attribute<std::int64_t>("training_mode", 0) != 0) refuse("training is not supported");
    std::vector<float> factors = per_channel(lowering, node, 1), offsets = per_channel(lowering, node, 2);
    const std::vector<float> means = per_channel(lowering, node, 3),
                             variances = per_channel(lowering, node, 4);
    for (std::size_t i = 0; i < factors.size(); ++i) {
        factors[i] /= std::sqrt(variances[i] + node.attribute("epsilon", 1e-5F));
        offsets[i] -= means[i] * factors[i];
    }
    lowering.define(node, scale_shift(lowering, lowering.operand(node, 0), 1, factors, offsets));
}

void lower_lrn(Lowering& lowering, const Node& node) {
    const auto size = node.attribute<std::int64_t>("size", 1);
    if (size % 2 != 1 || size > 255) refuse("a window of {} channels is not supported", size);
    KernelCall call;
    call.kernel = "lrn";
    call.attributes = kernels::encode_attributes(kernels::LrnAttributes{node.attribute("alpha", 1e-4F),
                                                                        node.attribute("beta", 0.75F),
                                                                        node.attribute("bias", 1.0F),
                                                                        size,
                                                                        {0}},
                                                 4);
    const View view = lowering.operand(node, 0);
    lowering.define(node, along_axis(lowering, view, resolve_axis(1, view.rank()), call));
}

void lower_lp_norm(Lowering& lowering, const Node& node) {
    const View view = lowering.operand(node, 0);
    const int axis = resolve_axis(node.attribute<std::int64_t>("axis", -1), view.rank());
    const View norm =
        reduce(lowering, view, {axis}, node.attribute<std::int64_t>("p", 2) == 1 ? "reduce_l1" : "reduce_l2");
    constexpr float least_half = 0x1p-24F;
    lowering.define(
        node,
        map_elements(lowering, "eltwise_div",
                     {view, map_elements(lowering, "eltwise_max", {norm, lowering.scalar(least_half)})}));
}

constexpr auto reduction_kernels = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"ReduceL1", "reduce_l1"},
    {"ReduceL2", "reduce_l2"},
    {"ReduceMax", "reduce_max"},
    {"ReduceMean", "reduce_mean"},
    {"ReduceMin", "reduce_min"},
    {"ReduceProd", "reduce_prod"},
    {"ReduceSum", "reduce_sum"},
    {"ReduceSumSquare", "reduce_sum"},
});

Axes reduced_axes(const Lowering& lowering, const Node& node, int rank) {
    Axes axes = Lowering::has(node, 1) ? lowering.integers(node, 1) : Axes{};
    if (axes.empty() && node.attribute<std::int64_t>("noop_with_empty_axes", 0) == 0) {
        for (int axis = 0; axis < rank; ++axis) axes.push_back(axis);
    }
    for (std::int64_t& axis : axes) axis = resolve_axis(axis, rank);
    std::ranges::sort(axes);
    axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
    return axes;
}

void lower_root_mean_square(Lowering& lowering, const Node& node) {
    const View view = lowering.operand(node, 0);
    View root = root_mean_square(lowering, view, reduced_axes(lowering, node, view.rank()),
                                 node.attribute("epsilon", 0.0F));
    if (const float factor = node.attribute("factor", 1.0F); factor != 1)
        root = scale_shift(lowering, root, 0, {factor}, {0});
    if (node.attribute<std::int64_t>("inverse", 0) != 0)
        root = map_elements(lowering, "eltwise_div", {lowering.scalar(1), root});
    lowering.define(node, root);
}

void lower_cumulative_sum(Lowering& lowering, const Node& node) {
    const View view = lowering.operand(node, 0);
    KernelCall call;
    call.kernel = "cum_sum";
    call.attributes =
        kernels::encode_attributes(kernels::CumSumAttributes{0, node.attribute<std::int64_t>("exclusive", 0),
                                                             node.attribute<std::int64_t>("reverse", 0)},
                                   4);
    lowering.define(
        node, along_axis(lowering, view, resolve_axis(lowering.integers(node, 1).at(0), view.rank()), call));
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
    for (const auto& [op, kernel] : reduction_kernels) {
        if (op == node.op) lowering.define(node, reduce(lowering, view, axes, std::string(kernel)));
    }
}

void lower_arg_extreme(Lowering& lowering, const Node& node) {
    if (node.attribute<std::int64_t>("select_last_index", 0) != 0)
        refuse("select_last_index is not supported");
    const View view = lowering.operand(node, 0);
    KernelCall call;
    call.kernel = "topk";
    call.attributes =
        kernels::encode_attributes(kernels::TopKAttributes{.smallest = node.op == "ArgMin" ? 1 : 0}, 4);
    const View values = along_axis(
        lowering, view, resolve_axis(node.attribute<std::int64_t>("axis", 0), view.rank()), call, true);
    const Xyz size = lowering.tensor(values).size;
    const TensorId indices = lowering.allocate(Layout::block({size.y, size.x, 1}), {DataType::i32}).tensor;
    lowering.network.instructions.back().outputs.push_back(indices);
    lowering.define(node, lowering.convert(values.in(indices), DataType::i64));
}

}  // namespace

View reduce(Builder& builder, View view, Axes axes, const std::string& kernel) {
    KernelCall call;
    call.kernel = kernel;
    call.attributes = kernels::encode_attributes(kernels::ReduceAttributes{1, {0}}, 4);
    return reduce_axes(builder, std::move(view), std::move(axes), call, call);
}

View softmax(Builder& builder, const View& view, int axis) {
    return along_axis(builder, view, axis, softmax_call("softmax", 0));
}

KernelCall softmax_call(const std::string& kernel, int padding) {
    KernelCall call;
    call.kernel = kernel;
    call.cut = KernelCall::Cut::pixels;
    call.attributes_of_piece = [padding](Xyz size, int pitch) {
        kernels::SoftmaxAttributes attributes{.padding = padding, .rank = 2};
        attributes.axes[0] = {size.z, size.z, 2, 2};
        attributes.axes[1] = {size.x * size.y, size.x * size.y, 2 * pitch, 2 * pitch};
        return kernels::encode_attributes(attributes, 4);
    };
    return call;
}

std::span<const Operator> normalisation_operators() {
    static const std::vector<Operator> all = [] {
        std::vector<Operator> list{
            {"ArgMax", lower_arg_extreme},
            {"ArgMin", lower_arg_extreme},
            {"BatchNormalization", lower_batch_norm},
            {"CumSum", lower_cumulative_sum},
            {"GroupNormalization", lower_group_norm},
            {"InstanceNormalization", lower_group_norm},
            {"LayerNormalization", lower_layer_norm},
            {"LogSoftmax", lower_softmax},
            {"LpNormalization", lower_lp_norm},
            {"LRN", lower_lrn},
            {"RMSNormalization", lower_rms_norm},
            {"RootMeanSquare", lower_root_mean_square},
            {"Softmax", lower_softmax},
        };
        for (const auto& entry : reduction_kernels) list.push_back({entry.first, lower_reduction});
        return list;
    }();
    return all;
}

}  // namespace vpu::compiler::lowering
