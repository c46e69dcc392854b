#include "sim/session/values/pieces.h"

#include <algorithm>
#include <cstring>

namespace vpu {
namespace {

using Pieces = std::vector<Piece>;
using Axis = std::size_t;
constexpr Axis channel_axis = 1, height_axis = 2, width_axis = 3;

const Shape& shape_of(const Piece& piece) { return piece.tensor.values.shape; }

bool agree_apart_from(Axis axis, Shape a, const Shape& b) {
    if (a.size() != b.size() || axis >= a.size()) return false;
    a[axis] = b[axis];
    return a == b;
}

/// One piece, with the first one's clues, that holds them all along an axis.
Piece concatenated(const Pieces& pieces, Axis axis) {
    Piece whole = pieces.front();
    Tensor& values = whole.tensor.values;
    whole.padding.bottom = pieces.back().padding.bottom;
    whole.padding.right = pieces.back().padding.right;
    whole.tensor.parts.clear();
    values.bytes.clear();
    values.shape[axis] = 0;
    for (const Piece& piece : pieces) {
        for (const LayerPart& part : piece.tensor.parts)
            whole.tensor.parts.emplace_back(part).offset[axis] += values.shape[axis];
        values.shape[axis] += shape_of(piece)[axis];
        if (&piece != pieces.data() && !whole.input_shape.empty())
            whole.input_shape[axis] += piece.input_shape[axis];
    }
    const std::int64_t runs =
        element_count({values.shape.begin(), values.shape.begin() + static_cast<int>(axis)});
    for (std::int64_t run = 0; run < runs; ++run) {
        for (const Piece& piece : pieces) {
            const std::vector<std::uint8_t>& bytes = piece.tensor.values.bytes;
            const std::int64_t size = std::ssize(bytes) / runs;
            values.bytes.insert(values.bytes.end(), bytes.begin() + run * size,
                                bytes.begin() + (run + 1) * size);
        }
    }
    return whole;
}

bool is_same_slice(Axis axis, const Tensor& a, std::int64_t in_a, const Tensor& b, std::int64_t in_b) {
    const std::int64_t size =
        element_count({a.shape.begin() + static_cast<int>(axis) + 1, a.shape.end()}) * a.type.bytes;
    for (std::int64_t run = 0; run < std::ssize(a.bytes) / size / a.shape[axis]; ++run) {
        if (std::memcmp(&a.bytes[(run * a.shape[axis] + in_a) * size],
                        &b.bytes[(run * b.shape[axis] + in_b) * size], size) != 0)
            return false;
    }
    return true;
}

/// Whether the second starts with what the first ends with, as when two tiles compute their shared border.
bool may_overlap(Axis axis, const Tensor& first, const Tensor& second) {
    const std::int64_t length = first.shape[axis];
    for (std::int64_t shared = 1; shared <= std::min(length, second.shape[axis]); ++shared) {
        if (is_same_slice(axis, first, length - shared, second, 0) &&
            is_same_slice(axis, first, length - 1, second, shared - 1))
            return true;
    }
    return false;
}

/// Padding lies only round the whole tensor.
bool padding_allows(Axis axis, const Padding& first, const Padding& second) {
    const bool same_sides = first.left == second.left && first.right == second.right;
    const bool same_ends = first.top == second.top && first.bottom == second.bottom;
    if (axis == height_axis) return same_sides && first.bottom == 0 && second.top == 0;
    if (axis == width_axis) return same_ends && first.right == 0 && second.left == 0;
    return same_sides && same_ends;
}

bool can_follow(Axis axis, const Piece& first, const Piece& second) {
    return first.tensor.values.type == second.tensor.values.type &&
           first.input_shape.size() == second.input_shape.size() &&
           agree_apart_from(axis, shape_of(first), shape_of(second)) &&
           padding_allows(axis, first.padding, second.padding);
}

bool can_join(Axis axis, const Pieces& pieces) {
    return std::ranges::adjacent_find(pieces, [&](const Piece& a, const Piece& b) {
               return !can_follow(axis, a, b);
           }) == pieces.end();
}

/// Neighbours that write to one buffer are joined at the offsets that their descriptors give.
Pieces joined_in_buffers(Pieces pieces) {
    const auto axis_between = [](const Piece& first, const Piece& second) -> std::optional<Axis> {
        const bool share_memory = first.tensor.parts.back().tile == second.tensor.parts.back().tile ||
                                  (first.is_broadcast && second.is_broadcast);
        if (!share_memory || first.buffer != second.buffer || first.buffer_shape != second.buffer_shape)
            return {};
        for (Axis axis = 0; axis < first.offset_in_buffer.size(); ++axis) {
            Shape end = first.offset_in_buffer;
            end[axis] += shape_of(first)[axis];
            if (end == second.offset_in_buffer && can_follow(axis, first, second)) return axis;
        }
        return {};
    };
    Pieces joined;
    for (Piece& piece : pieces) {
        const auto axis = joined.empty() ? std::nullopt : axis_between(joined.back(), piece);
        if (!axis) {
            joined.push_back(std::move(piece));
            continue;
        }
        joined.back() = concatenated({std::move(joined.back()), std::move(piece)}, *axis);
    }
    return joined;
}

/// The one axis along which the pieces' inputs make up a tensor that is known, the latest such.
std::optional<Axis> axis_of_inputs(const Pieces& pieces, const std::vector<Shape>& whole_shapes) {
    for (auto whole = whole_shapes.rbegin(); whole != whole_shapes.rend(); ++whole) {
        for (Axis axis = 0; axis < whole->size(); ++axis) {
            const auto is_part = [&](const Piece& piece) {
                return agree_apart_from(axis, piece.input_shape, *whole) &&
                       piece.input_shape[axis] < (*whole)[axis];
            };
            if (!std::ranges::all_of(pieces, is_part) || !can_join(axis, pieces)) continue;
            std::int64_t length = 0;
            for (const Piece& piece : pieces) length += piece.input_shape[axis];
            // Windows make the inputs overlap, and strides can leave a row between them.
            const bool has_window = pieces.front().input_shape != shape_of(pieces.front());
            if (has_window ? length + std::ssize(pieces) >= (*whole)[axis] : length == (*whole)[axis])
                return axis;
        }
    }
    return {};
}

int turn_of(const Piece& piece) { return piece.tensor.parts.front().turn; }

/// Pieces that are all padded on the left lie below one another, and those padded on top side by side.
std::optional<Axis> axis_of_padding(const Pieces& pieces) {
    const Piece& first = pieces.front();
    // Without weights to say otherwise, padding on one side alone also fits a split over channels.
    if (!first.weights_digest && (first.padding.left == 0 || first.padding.top == 0)) return {};
    if (first.padding.left > 0 && can_join(height_axis, pieces)) return height_axis;
    if (first.padding.top > 0 && can_join(width_axis, pieces)) return width_axis;
    return {};
}

std::optional<Piece> joined_along(Axis axis, const Pieces& pieces) {
    if (!can_join(axis, pieces)) return {};
    const auto overlap = [&](const Piece& a, const Piece& b) {
        return may_overlap(axis, a.tensor.values, b.tensor.values);
    };
    // Without weights or a window, the lengths are known to add up.
    const bool is_exact =
        !pieces.front().weights_digest && pieces.front().input_shape == shape_of(pieces.front());
    if (!is_exact && std::ranges::adjacent_find(pieces, overlap) != pieces.end()) return {};
    return concatenated(pieces, axis);
}

std::optional<Piece> joined_in_line(const Pieces& pieces, const std::vector<Shape>& whole_shapes) {
    const Piece& first = pieces.front();
    if (pieces.size() == 1) return first;
    if (const auto axis = axis_of_inputs(pieces, whole_shapes)) return joined_along(*axis, pieces);

    // Work that is too small to split is repeated on every tile.
    const auto repeats_first = [&](const Piece& piece) {
        return shape_of(piece) == shape_of(first) && piece.padding == first.padding &&
               piece.tensor.values.bytes == first.tensor.values.bytes;
    };
    if (std::ranges::all_of(pieces, repeats_first)) return first;
    if (const auto axis = axis_of_padding(pieces)) return joined_along(*axis, pieces);
    if (first.weights_digest && turn_of(first) == turn_of(pieces.back()))
        return joined_along(height_axis, pieces);
    return {};
}

/// Joins pieces that were computed with the same weights, or without any. They lie in a line, or each turn
/// is a column whose rows the tiles share.
std::optional<Piece> joined_alike(const Pieces& pieces, const std::vector<Shape>& whole_shapes) {
    if (std::optional<Piece> line = joined_in_line(pieces, whole_shapes)) return line;
    if (pieces.front().buffer_shape.empty()) return {};
    Pieces columns;
    for (auto begin = pieces.begin(), end = begin; begin != pieces.end(); begin = end) {
        end = std::find_if(begin, pieces.end(),
                           [&](const Piece& piece) { return turn_of(piece) != turn_of(*begin); });
        std::optional<Piece> column = joined_along(height_axis, {begin, end});
        if (!column) return {};
        columns.push_back(std::move(*column));
    }
    if (columns.size() == 1) return {};
    const std::optional<Axis> axis = axis_of_inputs(columns, whole_shapes);
    if ((axis ? axis : axis_of_padding(columns)) != width_axis) return {};
    return joined_along(width_axis, columns);
}

std::optional<Piece> joined_whole(const Pieces& pieces, const std::vector<Shape>& whole_shapes) {
    std::vector<Pieces> by_weights;
    for (const Piece& piece : pieces) {
        const auto group = std::ranges::find(by_weights, piece.weights_digest, [](const Pieces& alike) {
            return alike.front().weights_digest;
        });
        (group == by_weights.end() ? by_weights.emplace_back() : *group).push_back(piece);
    }
    Pieces channels;
    for (const Pieces& alike : by_weights) {
        std::optional<Piece> joined = joined_alike(alike, whole_shapes);
        // Other weights on another input are another head or group, not further channels.
        if (!joined || joined->input_digest != pieces.front().input_digest) return {};
        channels.push_back(std::move(*joined));
    }
    if (channels.size() == 1) return std::move(channels.front());
    if (!can_join(channel_axis, channels)) return {};
    return concatenated(channels, channel_axis);
}

}  // namespace

std::vector<LayerTensor> assemble(std::vector<Piece> pieces, const std::vector<Shape>& whole_shapes) {
    pieces = joined_in_buffers(std::move(pieces));
    if (std::optional<Piece> whole = joined_whole(pieces, whole_shapes)) return {std::move(whole->tensor)};
    std::vector<LayerTensor> apart;
    apart.reserve(pieces.size());
    for (Piece& piece : pieces) apart.push_back(std::move(piece.tensor));
    return apart;
}

}  // namespace vpu
