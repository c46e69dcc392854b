#include "models/dpu_values/output_writer.h"

#include <limits>

#include "models/dpu_values/tile_view.h"
#include "models/isa/address_map.h"

namespace vpu {
namespace {

struct OutputAxis {
    int begin = 0, end = 0;
    int size = 0;          ///< of the destination buffer
    std::size_t step = 0;  ///< bytes between neighbours among the computed values
};

/// One copy of the output, or of a part of it.
struct Destination {
    TileView memory;
    std::int64_t data_offset = 0, map_offset = 0;
    int middle_size = 0;
    int middle_begin = 0, middle_end = std::numeric_limits<int>::max();
    int outer_begin = 0, outer_end = std::numeric_limits<int>::max();
};

/// Innermost first.
std::array<OutputAxis, 3> axes_in_memory(const DpuJob& job) {
    const auto& [start, size] = job.variant.output;
    const Xyz& whole = job.task.output_size;
    const std::size_t value = job.output_bytes(), pixel = value * job.padded_channels();
    const OutputAxis x{start.x, start.x + size.x, whole.x, pixel};
    const OutputAxis y{start.y, start.y + size.y, whole.y, pixel * size.x};
    const OutputAxis z{start.z, start.z + size.z, whole.z, value};
    switch (job.task.permutation) {
        case Permutation::zxy: return {z, x, y};
        case Permutation::zyx: return {z, y, x};
        case Permutation::yzx: return {y, z, x};
        case Permutation::yxz: return {y, x, z};
        case Permutation::xzy: return {x, z, y};
        default: return {x, y, z};
    }
}

std::vector<Destination> destinations_of(const DpuJob& job, int middle_size) {
    const DpuInvariant& task = job.task;
    const std::int64_t data = task.output_offset, map = task.output_map_offset;
    const auto view = [&](int tile) { return TileView(job.memories, tile, task.output_swizzle, "output"); };
    std::vector<Destination> all{{view(job.tile), data, map, middle_size}};

    // Both of the 3720's DPUs give the same offset to mean the other tile.
    constexpr std::int64_t window = cmx_window_bytes;
    for (const std::int64_t cast : std::span(task.cast_offsets).first(task.casts)) {
        const std::int64_t address = (job.tile * window + data + cast) & (2 * window - 1);
        const std::int64_t shift = address % window - data;
        all.push_back({view(static_cast<int>(address / window)), data + shift, map + shift, middle_size});
    }
    for (const Halo& halo : job.variant.halos) {
        for (int tile = 0; halo.tiles >> tile != 0; ++tile) {
            if ((halo.tiles >> tile & 1) == 0) continue;
            all.push_back({view(tile), data + halo.data_shift, map + halo.map_shift, halo.target_width,
                           halo.begin_x, halo.end_x + 1, halo.begin_y, halo.end_y + 1});
        }
    }
    return all;
}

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

}  // namespace

void write_output(const DpuJob& job, const std::uint8_t* values) {
    const auto [inner, middle, outer] = axes_in_memory(job);
    const std::size_t value_bytes = job.output_bytes(), length = inner.end - inner.begin;
    const bool sparse = job.task.output_sparse;
    if (sparse &&
        (job.task.permutation > Permutation::zyx || (inner.begin | inner.end | inner.size) % 8 != 0))
        refuse("its sparse output is not modelled unless channels are innermost and come in eights");

    const std::vector<Destination> destinations = destinations_of(job, middle.size);
    const auto gather = value_bytes == 1   ? gather_values<1>
                        : value_bytes == 2 ? gather_values<2>
                                           : gather_values<4>;
    std::vector<std::uint8_t> spare(length * value_bytes), map(length / 8);
    for (int o = outer.begin; o < outer.end; ++o) {
        for (int m = middle.begin; m < middle.end; ++m) {
            Bytes line(values + (o - outer.begin) * outer.step + (m - middle.begin) * middle.step,
                       spare.size());
            if (inner.step != value_bytes) {
                gather(line.data(), inner.step, spare);
                line = spare;
            }
            if (sparse) line = pack_line(line, value_bytes, job.arithmetic.dropped_value, spare, map);

            for (const Destination& to : destinations) {
                if (m < to.middle_begin || m >= to.middle_end || o < to.outer_begin || o >= to.outer_end)
                    continue;
                const std::int64_t index = (std::int64_t{o} * to.middle_size + m) * inner.size + inner.begin;
                to.memory.write(to.data_offset + index * job.output_bytes(), line);
                if (sparse) to.memory.write(to.map_offset + index / 8, map);
            }
        }
    }
}

}  // namespace vpu
