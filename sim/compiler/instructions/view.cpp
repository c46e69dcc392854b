#include "sim/compiler/instructions/view.h"

#include <algorithm>
#include <numeric>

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

int padded_channels(std::int64_t channels) { return align_up(static_cast<int>(channels), channel_step); }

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
    std::vector<Move::Loop> loops;
    for (int axis = 0; axis < source.rank(); ++axis) {
        if (source.shape[axis] > 1)
            loops.push_back({source.shape[axis], source.strides[axis], destination.strides[axis]});
    }
    std::ranges::sort(loops, std::greater(), &Move::Loop::destination_stride);

    Move move{source.offset, destination.offset, {}};
    for (Move::Loop loop : loops) {
        if (!move.loops.empty() && move.loops.back().source_stride == loop.count * loop.source_stride &&
            move.loops.back().destination_stride == loop.count * loop.destination_stride) {
            loop.count *= move.loops.back().count;
            move.loops.pop_back();
        }
        move.loops.push_back(loop);
    }
    if (move.loops.empty()) move.loops.push_back({1, 1, 1});
    return move;
}

}  // namespace vpu::compiler::lowering
