#pragma once

#include <algorithm>

#include "models/isa/dpu_descriptor.h"
#include "models/isa/shave_descriptor.h"

// Where the elements that a descriptor names lie in memory.
namespace vpu {

/// The DPU takes channels in groups of this many, and compilers pad them to that.
constexpr int channel_group = 16;

using XyzAxis = int Xyz::*;
constexpr std::array<XyzAxis, 3> all_axes{&Xyz::x, &Xyz::y, &Xyz::z};

constexpr bool is_empty(const Box& box) { return box.size.x <= 0 || box.size.y <= 0 || box.size.z <= 0; }
constexpr int end_of(const Box& box, XyzAxis axis) { return box.start.*axis + box.size.*axis; }

/// The part of a box from `first` to before `end` on one axis.
constexpr Box clipped(Box box, XyzAxis axis, int first, int end) {
    end = std::min(end, end_of(box, axis));
    box.start.*axis = std::max(box.start.*axis, first);
    box.size.*axis = end - box.start.*axis;
    return box;
}

constexpr Box intersection(Box a, const Box& b) {
    for (const XyzAxis axis : all_axes) a = clipped(a, axis, b.start.*axis, end_of(b, axis));
    return is_empty(a) ? Box{} : a;
}

constexpr Box hull(const Box& a, const Box& b) {
    if (is_empty(a) || is_empty(b)) return is_empty(a) ? b : a;
    const Xyz start{std::min(a.start.x, b.start.x), std::min(a.start.y, b.start.y),
                    std::min(a.start.z, b.start.z)};
    const auto size = [&](XyzAxis axis) { return std::max(end_of(a, axis), end_of(b, axis)) - start.*axis; };
    return {start, {size(&Xyz::x), size(&Xyz::y), size(&Xyz::z)}};
}

/// Innermost first.
inline const std::array<XyzAxis, 3>& axes_in_memory(Permutation permutation) {
    constexpr XyzAxis x = &Xyz::x, y = &Xyz::y, z = &Xyz::z;
    static constexpr std::array<std::array<XyzAxis, 3>, 6> orders{
        {{z, x, y}, {z, y, x}, {y, z, x}, {y, x, z}, {x, z, y}, {x, y, z}}};
    return orders.at(static_cast<std::size_t>(permutation));
}

/// The three axes as x innermost, y in the middle and z outermost.
inline Xyz in_memory_order(Xyz v, Permutation permutation) {
    const auto& [inner, middle, outer] = axes_in_memory(permutation);
    return {v.*inner, v.*middle, v.*outer};
}

inline Box in_memory_order(const Box& box, Permutation permutation) {
    return {in_memory_order(box.start, permutation), in_memory_order(box.size, permutation)};
}

/// One place to which a DPU writes its output, or a part of it.
struct OutputCopy {
    enum class Kind : std::uint8_t { own, multicast, halo };
    Kind kind = Kind::own;
    int tile = 0;
    Box box;     ///< in memory order; a halo's may be empty
    Xyz buffer;  ///< in memory order
    std::int64_t data_offset = 0, map_offset = 0;
};

/// Calls `visit(copy)` for the task's own tile, then for the 3720's multicast targets, then for the halos'.
template <typename Visit>
void for_each_output_copy(const DpuInvariant& task, int tile, const Box& output, std::span<const Halo> halos,
                          Visit visit) {
    using enum OutputCopy::Kind;
    const Box box = in_memory_order(output, task.permutation);
    const Xyz buffer = in_memory_order(task.output_size, task.permutation);
    const std::int64_t data = task.output_offset, map = task.output_map_offset,
                       window = real_cmx_window_bytes;
    visit(OutputCopy{own, tile, box, buffer, data, map});
    // The two windows lie side by side, and both DPUs give the same offset to mean the other's.
    for (const std::int64_t cast : std::span(task.cast_offsets).first(task.casts)) {
        const std::int64_t address = (tile * window + data + cast) & (2 * window - 1),
                           shift = address % window - data;
        visit(OutputCopy{multicast, static_cast<int>(address / window), box, buffer, data + shift,
                         map + shift});
    }
    for (const Halo& region : halos) {
        for_each_tile_in(region.tiles, [&](int target) {
            const Box rows = clipped(box, &Xyz::z, region.begin_y, region.end_y + 1);
            visit(OutputCopy{halo,
                             target,
                             clipped(rows, &Xyz::y, region.begin_x, region.end_x + 1),
                             {buffer.x, region.target_width, buffer.z},
                             data + region.data_shift,
                             map + region.map_shift});
        });
    }
}

/// From the first element to the end of the last.
inline std::int64_t span_bits(const ShaveTensor& tensor) {
    if (tensor.elements() == 0) return 0;
    std::int64_t span = bits(tensor.type);
    for (int axis = 0; axis < tensor.rank; ++axis)
        span += (tensor.sizes.at(axis) - 1) * tensor.strides_bits.at(axis);
    return span;
}

}  // namespace vpu
