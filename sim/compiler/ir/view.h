#pragma once

#include <optional>

#include "models/isa/geometry.h"
#include "sim/compiler/ir/graph.h"
#include "sim/compiler/ir/network.h"

namespace vpu::compiler::lowering {

using Axes = std::vector<std::int64_t>;

/// Where a value's elements lie in a tensor. Changing a view moves no data.
struct View {
    TensorId tensor = 0;
    std::int64_t offset = 0;
    Shape shape, strides;

    [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
    /// The axis of more than one element whose stride is 1, or -1.
    [[nodiscard]] int inner_axis() const;

    /// The same elements of another tensor with the same sizes.
    [[nodiscard]] View in(TensorId other) const { return {other, offset, shape, strides}; }
    [[nodiscard]] View transposed(const Axes& order) const;
    [[nodiscard]] View sliced(int axis, std::int64_t first, std::int64_t count, std::int64_t step = 1) const;
    /// With a new axis before that one, along which nothing changes.
    [[nodiscard]] View repeated(int axis, std::int64_t count) const;
    [[nodiscard]] View broadcast(const Shape& wanted) const;
    /// Nothing, if strides cannot express the new shape.
    [[nodiscard]] std::optional<View> reshaped(const Shape& wanted) const;

    bool operator==(const View&) const = default;
};

/// How an engine wants a value stored: one axis along the channels, and the others over the pixels.
struct Layout {
    Shape shape;
    int channel_axis = 0;
    Shape pixel_strides;
    int rows = 1, columns = 1, pitch = channel_group;

    /// `[N][C][H][W]`, with the images below one another.
    static Layout image(const Shape& shape);
    /// `[y][x][z]`; the columns are padded to a multiple of `column_step`.
    static Layout block(const Shape& shape, int column_step = 1);
    /// For work on each pixel alone. It may end in spare pixels.
    static Layout pixels(const Shape& shape, int channel_axis);

    [[nodiscard]] Layout with_channels(std::int64_t channels) const;
    [[nodiscard]] Xyz size() const { return {columns, rows, static_cast<int>(shape[channel_axis])}; }
    [[nodiscard]] View view_of(TensorId tensor) const;
};

/// Integers that fp16 cannot all hold.
inline bool is_wide_integer(DataType type) { return !is_float(type) && bits(type) > 8; }

std::int64_t volume(const Shape& shape);
Shape dense_strides(const Shape& shape);
/// Row-major, without padding.
inline View dense_view(const Shape& shape) { return {0, 0, shape, dense_strides(shape)}; }
int padded_channels(std::int64_t channels);

/// The elements of each output in their order, if the operator only steps through its first input:
/// `Transpose`, `Slice`, `Split`, `Expand` or `Tile`. None for any other.
std::vector<View> moved_views(const Graph& graph, const Node& node, const View& input);

/// The loops that copy one view to another of its shape, as few as possible, in the destination's order.
Move move_between(const View& source, const View& destination);

/// Calls `visit(source, destination)` with the offsets of each element.
template <typename Visit>
void for_each_element(const Move& move, Visit visit) {
    const auto walk = [&](const auto& self, std::size_t depth, std::int64_t from, std::int64_t to) -> void {
        const Move::Loop& loop = move.loops[depth];
        for (std::int64_t i = 0; i < loop.count;
             ++i, from += loop.source_stride, to += loop.destination_stride) {
            if (depth + 1 == move.loops.size()) {
                visit(from, to);
            } else {
                self(self, depth + 1, from, to);
            }
        }
    };
    walk(walk, 0, move.source_offset, move.destination_offset);
}

/// From one view to another of its shape, of which the tensors are given.
template <typename Number>
void copy_elements(const std::vector<Number>& from, const View& source, std::vector<Number>& to,
                   const View& destination) {
    for_each_element(move_between(source, destination),
                     [in = from.data(), out = to.data()](std::int64_t read, std::int64_t written) {
                         out[written] = in[read];
                     });
}

template <typename Number>
std::vector<Number> elements_in(const std::vector<Number>& all, const View& view) {
    std::vector<Number> shown(volume(view.shape));
    if (!shown.empty()) copy_elements(all, view, shown, dense_view(view.shape));
    return shown;
}

}  // namespace vpu::compiler::lowering
