#include <algorithm>
#include <cmath>

#include "models/support/error.h"
#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {
namespace {

void lower_reshape(Lowering& lowering, const Node& node) { lowering.define(node, lowering.stored(node, 0)); }

void lower_strided(Lowering& lowering, const Node& node) {
    const std::vector<View> views = moved_views(lowering.graph, node, lowering.stored(node, 0));
    for (std::size_t i = 0; i < views.size(); ++i) lowering.define(node.outputs[i], views[i]);
}

void lower_concat(Lowering& lowering, const Node& node) {
    std::vector<View> parts;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        if (volume(lowering.input(node, i).shape) > 0)
            parts.push_back(lowering.widened(lowering.operand(node, i)));
    }
    if (!lowering.in_fp32) quantise_parts(lowering, node, parts);
    lowering.define(node, lowering.join(parts, axis_in(node.number("axis", 0), parts[0].rank())));
}

void lower_blocks(Lowering& lowering, const Node& node) {
    const View view = lowering.stored(node, 0);
    const auto block = node.number("blocksize", 1);
    const std::int64_t n = view.shape[0], c = view.shape[1], h = view.shape[2], w = view.shape[3];
    if (node.op == "SpaceToDepth") {
        lowering.define(node, lowering.reshape(view, {n, c, h / block, block, w / block, block})
                                  .transposed({0, 3, 5, 1, 2, 4}));
    } else if (node.attribute<std::string>("mode", "DCR") == "DCR") {
        lowering.define(node, lowering.reshape(view, {n, block, block, c / block / block, h, w})
                                  .transposed({0, 3, 4, 1, 5, 2}));
    } else {
        lowering.define(node, lowering.reshape(view, {n, c / block / block, block, block, h, w})
                                  .transposed({0, 1, 4, 2, 5, 3}));
    }
}

void lower_pad(Lowering& lowering, const Node& node) {
    View view = lowering.operand(node, 0);
    const Shape pads = lowering.integers(node, 1);
    const Shape before(pads.begin(), pads.begin() + view.rank()),
        after(pads.begin() + view.rank(), pads.end());
    const auto mode = node.attribute<std::string>("mode", "constant");
    if (mode == "constant")
        return lowering.define(
            node, pad(lowering, view, before, after, node.has(2) ? lowering.reals(node, 2).at(0) : 0));
    for (int axis = 0; axis < view.rank(); ++axis) {
        const std::int64_t cut = std::max<std::int64_t>(-before[axis], 0);
        view = view.sliced(axis, cut, view.shape[axis] - cut + std::min<std::int64_t>(after[axis], 0));
        view = pad_with_own(lowering, view, axis, before[axis], after[axis], mode);
    }
    lowering.define(node, view);
}

}  // namespace

View pad_with_own(Builder& builder, const View& view, int axis, std::int64_t before, std::int64_t after,
                  const std::string& mode) {
    const std::int64_t size = view.shape[axis];
    const auto border = [&](std::int64_t count, bool leads) {
        if (mode == "reflect") return view.sliced(axis, leads ? count : size - 2, count, -1);
        if (mode == "wrap") return view.sliced(axis, leads ? size - count : 0, count);
        if (mode != "edge") refuse("the mode {} is not supported", mode);
        return view.sliced(axis, leads ? 0 : size - 1, count, 0);
    };
    std::vector<View> parts{view};
    if (before > 0) parts.insert(parts.begin(), border(before, true));
    if (after > 0) parts.push_back(border(after, false));
    return builder.join(parts, axis);
}

View pad(Builder& builder, View view, const Shape& before, const Shape& after, float value) {
    Shape shape = view.shape;
    for (int axis = 0; axis < view.rank(); ++axis) {
        shape[axis] += before[axis] + after[axis];
        const std::int64_t cut = std::max<std::int64_t>(-before[axis], 0);
        view = view.sliced(axis, cut, view.shape[axis] - cut + std::min<std::int64_t>(after[axis], 0));
    }
    if (shape == view.shape) return view;
    const DataType type = builder.format(view).type;
    if (is_wide_integer(type) && std::abs(value) >= 0x1p24F) refuse("its value is too large to stay exact");
    if ((value != 0 && !is_wide_integer(type)) || type == DataType::f32)
        view = builder.in_fp32 ? builder.widened(view) : builder.to_half(view);
    const auto filled = [&](const Shape& sizes) {
        return is_wide_integer(type)
                   ? builder.constant(sizes, Shape(volume(sizes), static_cast<std::int64_t>(value)), type)
                   : builder.constant(sizes, std::vector(volume(sizes), value));
    };

    const Layout layout = Layout::pixels(shape, builder.channel_axis(view));
    View padded = builder.allocate(layout, builder.format(view));
    builder.tensor(padded).starts_filled = true;
    View inside = padded;
    for (int axis = 0; axis < view.rank(); ++axis) {
        const std::int64_t first = std::max<std::int64_t>(before[axis], 0), end = first + view.shape[axis];
        for (const auto& [start, count] :
             {std::pair<std::int64_t, std::int64_t>(0, first), {end, shape[axis] - end}}) {
            if (value == 0 || count == 0) continue;
            const View border = inside.sliced(axis, start, count);
            Shape pixel(view.rank(), 1);
            pixel[layout.channel_axis] = border.shape[layout.channel_axis];
            builder.copy(filled(pixel).broadcast(border.shape), border);
        }
        inside = inside.sliced(axis, first, view.shape[axis]);
    }
    builder.turn_and_copy(view, inside);
    return padded;
}

const Operators movement_operators{
    {"Concat", lower_concat},     {"DepthToSpace", lower_blocks}, {"Expand", lower_strided},
    {"Flatten", lower_reshape},   {"Identity", lower_reshape},    {"Pad", lower_pad},
    {"Reshape", lower_reshape},   {"Slice", lower_strided},       {"SpaceToDepth", lower_blocks},
    {"Split", lower_strided},     {"Squeeze", lower_reshape},     {"Tile", lower_strided},
    {"Transpose", lower_strided}, {"Unsqueeze", lower_reshape},
};

}  // namespace vpu::compiler::lowering
