#include "sim/compiler/ir/view.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "models/support/error.h"

namespace vpu::compiler::lowering {

std::int64_t volume(const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

Shape dense_strides(const Shape& shape) {
    Shape strides(shape.size(), 1);
    for (std::size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
    return strides;
}

int padded_channels(std::int64_t channels) { return align_up(static_cast<int>(channels), channel_group); }

int View::inner_axis() const {
    for (int axis = 0; axis < rank(); ++axis) {
        if (strides[axis] == 1 && shape[axis] > 1) return axis;
    }
    return -1;
}

View View::transposed(const Axes& order) const {
    View result{tensor, offset, {}, {}};
    for (const std::int64_t axis : order) {
        result.shape.push_back(shape.at(axis));
        result.strides.push_back(strides.at(axis));
    }
    return result;
}

View View::sliced(int axis, std::int64_t first, std::int64_t count, std::int64_t step) const {
    const std::int64_t last = first + (count - 1) * step;
    if (count < 1 || std::min(first, last) < 0 || std::max(first, last) >= shape.at(axis))
        refuse("elements {} to {} are not within an axis of {}", first, last, shape.at(axis));
    View result = *this;
    result.offset += first * strides[axis];
    result.shape[axis] = count;
    if (count > 1) result.strides[axis] *= step;
    return result;
}

View View::repeated(int axis, std::int64_t count) const {
    View result = *this;
    result.shape.insert(result.shape.begin() + axis, count);
    result.strides.insert(result.strides.begin() + axis, 0);
    return result;
}

View View::broadcast(const Shape& wanted) const {
    if (wanted.size() < shape.size()) refuse("rank {} cannot be broadcast to rank {}", rank(), wanted.size());
    View result{tensor, offset, wanted, Shape(wanted.size(), 0)};
    const std::size_t added = wanted.size() - shape.size();
    for (int axis = 0; axis < rank(); ++axis) {
        if (shape[axis] == 1) continue;
        if (shape[axis] != wanted[added + axis])
            refuse("an axis of {} cannot be broadcast to {}", shape[axis], wanted[added + axis]);
        result.strides[added + axis] = strides[axis];
    }
    return result;
}

std::optional<View> View::reshaped(const Shape& wanted) const {
    if (volume(wanted) != volume(shape))
        refuse("{} elements cannot be reshaped to {}", volume(shape), volume(wanted));
    View result{tensor, offset, wanted, Shape(wanted.size(), 0)};
    // From the inside out, each new axis takes its elements from a run of evenly spaced ones.
    std::int64_t run = 1, stride = 0;
    int next = rank() - 1;
    for (int axis = result.rank() - 1; axis >= 0; --axis) {
        if (wanted[axis] == 1) continue;
        for (; run % wanted[axis] != 0; --next) {
            if (shape[next] == 1) continue;
            if (run == 1) stride = strides[next];
            if (strides[next] != stride * run) return std::nullopt;
            run *= shape[next];
        }
        result.strides[axis] = stride;
        stride *= wanted[axis];
        run /= wanted[axis];
    }
    return result;
}

Layout Layout::image(const Shape& shape) {
    return {shape,
            1,
            {shape[2] * shape[3], 0, shape[3], 1},
            static_cast<int>(shape[0] * shape[2]),
            static_cast<int>(shape[3]),
            padded_channels(shape[1])};
}

Layout Layout::block(const Shape& shape, int column_step) {
    const int columns = align_up(static_cast<int>(shape[1]), column_step);
    return {shape, 2, {columns, 1, 0}, static_cast<int>(shape[0]), columns, padded_channels(shape[2])};
}

Layout Layout::pixels(const Shape& shape, int channel_axis) {
    if (shape.size() == 4 && channel_axis == 1) return image(shape);
    // The MAC array works on patches of 4 by 4 pixels, so a single row or column would waste most of it.
    constexpr int patch = 4;
    Shape others = shape;
    others[channel_axis] = 1;
    const auto count = static_cast<int>(volume(others));
    const int columns = std::min(count, patch);
    return {shape,
            channel_axis,
            dense_strides(others),
            divide_up(count, columns),
            columns,
            padded_channels(shape[channel_axis])};
}

Layout Layout::with_channels(std::int64_t channels) const {
    Layout result = *this;
    result.shape[channel_axis] = channels;
    result.pitch = padded_channels(channels);
    return result;
}

View Layout::view_of(TensorId tensor) const {
    View view{tensor, 0, shape, pixel_strides};
    for (std::int64_t& stride : view.strides) stride *= pitch;
    view.strides[channel_axis] = 1;
    return view;
}

Move move_between(const View& source, const View& destination) {
    Move move{source.offset, destination.offset, {}};
    for (int axis = 0; axis < source.rank(); ++axis)
        move.loops.push_back({source.shape[axis], source.strides[axis], destination.strides[axis]});
    move = simplified(std::move(move));
    if (move.loops.empty()) move.loops.push_back({1, 1, 1});
    return move;
}

std::vector<View> moved_views(const Graph& graph, const Node& node, const View& input) {
    const Shape& shape = graph.values[node.outputs[0]].shape;
    const View nothing = dense_view({0});
    if (node.op == "Transpose") return {input.transposed(node.attribute("perm", Axes{}))};
    if (node.op == "Expand") return {input.broadcast(shape)};
    if (node.op == "Split") {
        const int axis = axis_in(node.number("axis", 0), input.rank());
        std::vector<View> parts;
        for (std::int64_t first = 0; const ValueId part : node.outputs) {
            const std::int64_t count = graph.values[part].shape[axis];
            parts.push_back(count == 0 ? nothing
                                       : input.sliced(axis, std::exchange(first, first + count), count));
        }
        return parts;
    }
    if (node.op != "Tile" && node.op != "Slice") return {};
    if (volume(shape) == 0) return {nothing};

    View view = input;
    if (node.op == "Tile") {
        for (int axis = view.rank(); axis-- > 0;) view = view.repeated(axis, shape[axis] / view.shape[axis]);
        return {view};
    }
    const auto list = [&](std::size_t index) {
        return node.has(index) ? std::get<Axes>(*graph.values[node.inputs[index]].constant) : Axes();
    };
    const Axes starts = list(1), axes = list(3), steps = list(4);
    for (int i = 0; i < std::ssize(starts); ++i) {
        const int axis = axis_in(axes.empty() ? i : axes[i], view.rank());
        const std::int64_t size = view.shape[axis];
        const std::int64_t first =
            std::clamp<std::int64_t>(starts[i] + (starts[i] < 0 ? size : 0), 0, size - 1);
        view = view.sliced(axis, first, shape[axis],
                           steps.empty() ? 1 : std::clamp(steps[i], -max_elements, max_elements));
    }
    return {view};
}

}  // namespace vpu::compiler::lowering
