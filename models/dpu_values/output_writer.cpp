#include "models/dpu_values/dpu_job.h"

#include "models/dpu_values/tile_view.h"
#include "models/isa/address_map.h"
#include "models/isa/geometry.h"

namespace vpu {
namespace {

template <std::size_t value_bytes>
void gather_values(const std::uint8_t* from, std::size_t step, WritableBytes line) {
    for (std::size_t at = 0; at < line.size(); at += value_bytes, from += step)
        std::memcpy(&line[at], from, value_bytes);
}

/// Keeps in `packed` the values that differ from `dropped`, and marks them in `map`.
Bytes pack_line(Bytes line, std::size_t value_bytes, std::uint32_t dropped, WritableBytes packed,
                WritableBytes map) {
    std::ranges::fill(map, 0);
    std::size_t size = 0;
    for (std::size_t i = 0; i < line.size() / value_bytes; ++i) {
        std::uint32_t value = 0;
        std::memcpy(&value, &line[i * value_bytes], value_bytes);
        if (value == dropped) continue;
        map[i / 8] |= 1U << i % 8;
        std::memcpy(&packed[size], &value, value_bytes);
        size += value_bytes;
    }
    return packed.first(size);
}

using Copies = std::vector<std::pair<OutputCopy, TileView>>;

/// If so, the order of writing cannot matter.
bool write_each_byte_once(const Copies& copies) {
    unsigned tiles = 0;
    return std::ranges::all_of(copies, [&](const auto& copy) {
        const OutputCopy& to = copy.first;
        const bool is_new_tile = (std::exchange(tiles, tiles | 1U << to.tile) >> to.tile & 1) == 0;
        return is_new_tile && to.box.size.x <= to.buffer.x && to.box.size.y <= to.buffer.y;
    });
}

}  // namespace

void write_output(const DpuJob& job, const std::uint8_t* values, ThreadPool& pool) {
    const DpuInvariant& task = job.task;
    const int value_bytes = job.output_bytes(), pixel_bytes = value_bytes * job.padded_channels();
    const Box box = in_memory_order(job.variant.output, task.permutation);
    // Bytes between neighbours among the computed values.
    const Xyz steps = in_memory_order(Xyz{pixel_bytes, pixel_bytes * job.variant.output.size.x, value_bytes},
                                      task.permutation);
    const bool sparse = task.output_sparse;
    if (sparse &&
        (task.permutation > Permutation::zyx || (box.start.x | box.size.x | task.output_size.z) % 8 != 0))
        refuse("its sparse output is not modelled unless channels are innermost and come in eights");

    Copies copies;
    for_each_output_copy(task, job.tile, job.variant.output, job.variant.halos, [&](const OutputCopy& copy) {
        copies.emplace_back(copy, TileView(job.memories, copy.tile, task.output_swizzle, "output"));
    });
    const auto gather = value_bytes == 1   ? gather_values<1>
                        : value_bytes == 2 ? gather_values<2>
                                           : gather_values<4>;
    const std::size_t line_bytes = std::size_t{1} * box.size.x * value_bytes;
    const bool apart = !sparse && write_each_byte_once(copies);
    // Lines that follow one another on both sides are written as one.
    const bool joins_lines =
        apart && std::cmp_equal(steps.y, line_bytes) && steps.x == value_bytes &&
        std::ranges::all_of(copies, [&](const auto& copy) { return copy.first.buffer.x == box.size.x; });
    const int lines = joins_lines ? box.size.y : 1;

    const auto write_planes = [&](int first, int end, int /*thread*/) {
        std::vector<std::uint8_t> spare(joins_lines ? 0 : line_bytes), map(sparse ? box.size.x / 8 : 0);
        for (int outer = box.start.z + first; outer < box.start.z + end; ++outer) {
            for (int middle = box.start.y; middle < end_of(box, &Xyz::y); middle += lines) {
                Bytes line(values + (outer - box.start.z) * steps.z + (middle - box.start.y) * steps.y,
                           lines * line_bytes);
                if (steps.x != value_bytes) {
                    gather(line.data(), steps.x, spare);
                    line = spare;
                }
                if (sparse) line = pack_line(line, value_bytes, job.arithmetic.dropped_value, spare, map);
                for (const auto& [to, memory] : copies) {
                    const int top = std::max(middle, to.box.start.y),
                              bottom = std::min(middle + lines, end_of(to.box, &Xyz::y));
                    if (top >= bottom || outer < to.box.start.z || outer >= end_of(to.box, &Xyz::z)) continue;
                    const std::int64_t index =
                        (std::int64_t{outer} * to.buffer.y + top) * to.buffer.x + box.start.x;
                    memory.write(
                        to.data_offset + index * value_bytes,
                        sparse ? line
                               : line.subspan((top - middle) * line_bytes, (bottom - top) * line_bytes));
                    if (sparse) memory.write(to.map_offset + index / 8, map);
                }
            }
        }
    };
    apart ? pool.for_ranges(box.size.z, std::size_t{1} * box.size.x * box.size.y, write_planes)
          : write_planes(0, box.size.z, 0);
}

}  // namespace vpu
