#include <bit>
#include <cstring>

#include "models/isa/geometry.h"
#include "sim/analysis/data_flow.h"
#include "sim/analysis/hazards/accesses.h"

namespace vpu::checking {
namespace {

/// The DPU reads weights and their maps in words of this size, to which each channel's are padded.
constexpr std::int64_t weight_word_bytes = 16;

std::int64_t in_weight_words(std::int64_t bit_count) {
    return align_up(divide_up<std::int64_t>(bit_count, 8), weight_word_bytes);
}

void append_run(Runs& runs, std::int64_t begin, std::int64_t size) {
    if (!runs.empty() && runs.back().end == begin) {
        runs.back().end += size;
    } else if (size > 0) {
        runs.push_back({begin, begin + size});
    }
}

}  // namespace

void AccessReader::add_variant(const DpuWork& work, int tile) {
    const DpuInvariant& invariant = *work.invariant;
    const DpuVariant& variant = *work.variant;
    const Xyz size = in_memory_order(invariant.input_size, Permutation::zxy);
    const Xyz stored{invariant.stored_channels, size.y, size.z};
    if (variant.uses_element_table) {
        add_indirect_input(work, tile);
    } else {
        add_input(work, tile,
                  {invariant.input_offset, stored, bits(invariant.input_type), variant.input_swizzle},
                  "input");
    }
    if (variant.uses_input_map)
        add_input(work, tile, {invariant.input_map_offset, size, 1, variant.input_swizzle}, "input map");
    if (is_elementwise(invariant.operation))
        add_input(work, tile,
                  {variant.weight_offset, stored, bits(invariant.weight_type), variant.input_swizzle},
                  "second input");
    if (has_weights(invariant.operation)) add_weights(work, tile);
    if (variant.scale_table_offset != 0) {
        const Pattern rows(variant.scale_table_offset,
                           std::int64_t{variant.output.size.z} * WeightRow::bytes);
        accesses_.push_back(
            {tile, rows.swizzled(blob_.platform, variant.weight_swizzle), false, "weight table"});
    }
    if (invariant.uses_lookup_table) ++gaps_["reads of the PPE's lookup tables"];

    add_output(work, tile, false);
    if (invariant.output_sparse) add_output(work, tile, true);
    note_conversion(work, tile);
}

void AccessReader::note_conversion(const DpuWork& work, int tile) {
    const DpuInvariant& invariant = *work.invariant;
    const Address label = Provenance::result_label(tile, invariant.output_offset);
    const Address bytes = invariant.output_size.volume() * bits(invariant.output_type) / 8;
    converted_.erase(converted_.lower_bound(label), converted_.lower_bound(label + bytes));
    if (is_conversion(work)) converted_[label] = work.variant->barriers.post;
}

void AccessReader::add_box(int tile, const Tensor& tensor, const Box& box, bool writes, const char* part) {
    if (is_empty(box)) return;
    const std::int64_t element = tensor.element_bits;
    const std::int64_t row = element * tensor.size.x;
    const std::int64_t plane = row * tensor.size.y;
    const auto bytes = Pattern::of_bits(
        tensor.offset * 8 + box.start.z * plane + box.start.y * row + box.start.x * element,
        box.size.x * element, std::array<Pattern::Loop, 2>{{{box.size.y, row}, {box.size.z, plane}}});
    if (!bytes) {
        ++gaps_["tensors whose rows are not whole bytes"];
        return;
    }
    const bool leaves = box.start.x + box.size.x > tensor.size.x ||
                        box.start.y + box.size.y > tensor.size.y || box.start.z + box.size.z > tensor.size.z;
    accesses_.push_back({tile, bytes->swizzled(blob_.platform, tensor.swizzle), writes, part, leaves});
}

void AccessReader::add_runs(int tile, Runs& runs, int swizzle, const char* part) {
    sort_and_merge(runs);
    // Equal runs at equal distances are one pattern.
    for (std::size_t first = 0, end = 0; first < runs.size(); first = end) {
        const std::int64_t size = runs[first].end - runs[first].begin;
        const std::int64_t stride = first + 1 < runs.size() ? runs[first + 1].begin - runs[first].begin : 0;
        end = first + 1;
        while (end < runs.size() &&
               runs[end] == Run{runs[end - 1].begin + stride, runs[end - 1].end + stride})
            ++end;
        const Pattern bytes(runs[first].begin, size,
                            std::array{Pattern::Loop{static_cast<std::int64_t>(end - first), stride}});
        accesses_.push_back({tile, bytes.swizzled(blob_.platform, swizzle), false, part});
    }
}

void AccessReader::add_input(const DpuWork& work, int tile, const Tensor& tensor, const char* part) {
    Box box = in_memory_order(work.variant->input, Permutation::zxy);
    if (tensor.size.x < work.invariant->input_size.z) box = clipped(box, &Xyz::x, 0, tensor.size.x);
    const int split = work.invariant->first_tile_pixels;
    if (split == 0 || tensor.size.y == 0) return add_box(tile, tensor, box, false, part);

    // The 3720 has the pixels before `split` in tile 0, and the rest from the same offset in tile 1.
    Tensor rest = tensor;
    rest.offset -= std::int64_t{split} * tensor.size.x * tensor.element_bits / 8;
    const int row = split / tensor.size.y;
    const int column = split % tensor.size.y;
    const Box shared_row = clipped(box, &Xyz::z, row, row + 1);
    add_box(0, tensor, clipped(box, &Xyz::z, 0, row), false, part);
    add_box(0, tensor, clipped(shared_row, &Xyz::y, 0, column), false, part);
    add_box(1, rest, clipped(shared_row, &Xyz::y, column, INT32_MAX), false, part);
    add_box(1, rest, clipped(box, &Xyz::z, row + 1, INT32_MAX), false, part);
}

void AccessReader::add_indirect_input(const DpuWork& work, int tile) {
    constexpr int entry_bytes = 4;
    constexpr int pointer_shift = 9;
    constexpr std::int64_t pointer_unit = 16;
    const DpuInvariant& invariant = *work.invariant;
    const Box& box = work.variant->input;
    const Xyz& size = invariant.input_size;
    if (invariant.first_tile_pixels != 0 ||
        std::int64_t{size.x} * size.y * entry_bytes > invariant.window_bytes) {
        ++gaps_["inputs behind a storage-element table that is split over tiles"];
        return;
    }
    add_box(tile, {invariant.element_table_offset, {1, size.x, size.y}, 8 * entry_bytes},
            {{0, box.start.x, box.start.y}, {1, box.size.x, box.size.y}}, false, "storage-element table");
    if (accesses_.empty() || accesses_.back().leaves_tensor) return;

    const std::int64_t element = bits(invariant.input_type);
    Runs pixels;
    std::vector<std::uint8_t> row;
    for (std::int64_t y = box.start.y; y < box.start.y + box.size.y; ++y) {
        if (!read_constant(tile, invariant.element_table_offset + (y * size.x + box.start.x) * entry_bytes,
                           std::int64_t{box.size.x} * entry_bytes, 0, row)) {
            ++gaps_["inputs behind a storage-element table that is no constant"];
            return;
        }
        for (std::size_t at = 0; at < row.size(); at += entry_bytes) {
            std::uint32_t entry = 0;
            std::memcpy(&entry, &row[at], entry_bytes);
            append_run(
                pixels,
                invariant.input_offset + (entry >> pointer_shift) * pointer_unit + box.start.z * element / 8,
                box.size.z * element / 8);
        }
    }
    add_runs(tile, pixels, work.variant->input_swizzle, "input");
}

void AccessReader::add_weights(const DpuWork& work, int tile) {
    const DpuInvariant& invariant = *work.invariant;
    const int swizzle = work.variant->weight_swizzle;
    const std::int64_t table_bytes = std::int64_t{work.variant->output.size.z} * WeightRow::bytes;
    accesses_.push_back({tile,
                         Pattern(work.variant->weight_offset, table_bytes).swizzled(blob_.platform, swizzle),
                         false, "weight table"});
    std::vector<std::uint8_t> table;
    if (!read_constant(tile, work.variant->weight_offset, table_bytes, swizzle, table)) {
        ++gaps_["weights behind a weight table that is no plain copy of a constant"];
        return;
    }

    const std::int64_t count =
        std::int64_t{invariant.window.kernel_x} * invariant.window.kernel_y *
        (invariant.operation == DpuOperation::depthwise ? 1 : invariant.weighted_channels);
    const std::int64_t dense_bytes = in_weight_words(count * invariant.weight_bits);
    const auto placed = [&](std::uint32_t offset) -> std::int64_t {
        return invariant.in_tile(invariant.weight_base + offset);
    };
    Runs weights;
    Runs maps;
    std::vector<std::uint8_t> map;
    for (Bytes rows = table; !rows.empty();) {
        const WeightRow row = decode_weight_row(rows);
        rows = rows.subspan(WeightRow::bytes);
        std::int64_t bytes = dense_bytes;
        if (invariant.weights_sparse) {
            append_run(maps, placed(row.map_offset), in_weight_words(count));
            // Packed channels lie side by side, which saves counting the bits of all maps but the last.
            bytes = rows.empty()
                        ? 0
                        : placed(decode_weight_row(rows).weights_offset) - placed(row.weights_offset);
            if (bytes <= 0 || bytes > dense_bytes) {
                std::int64_t present = 0;
                if (!read_constant(tile, placed(row.map_offset), in_weight_words(count), swizzle, map))
                    ++gaps_["sparse channels whose map is no plain copy of a constant"];
                for (const std::uint8_t byte : map) present += std::popcount(byte);
                bytes = in_weight_words(present * invariant.weight_bits);
            }
        }
        append_run(weights, placed(row.weights_offset), bytes);
    }
    add_runs(tile, weights, swizzle, "weights");
    add_runs(tile, maps, swizzle, "weight map");
}

void AccessReader::add_output(const DpuWork& work, int tile, bool map) {
    const DpuInvariant& invariant = *work.invariant;
    const std::array parts{map ? "output map" : "output", "multicast output", "halo"};
    const std::int64_t own_offset = map ? invariant.output_map_offset : invariant.output_offset;
    const Xyz own_buffer = in_memory_order(invariant.output_size, invariant.permutation);
    for_each_output_copy(
        invariant, tile, work.variant->output, work.variant->halos, [&](const OutputCopy& copy) {
            const Tensor target{map ? copy.map_offset : copy.data_offset, copy.buffer,
                                map ? 1 : bits(invariant.output_type), invariant.output_swizzle};
            const std::size_t index = accesses_.size();
            add_box(copy.tile, target, copy.box, true, parts.at(static_cast<std::size_t>(copy.kind)));
            if (index == accesses_.size()) return;
            Access& access = accesses_.back();
            if (copy.buffer == own_buffer)
                access.label =
                    Provenance::result_label(tile, access.bytes.span().begin - target.offset + own_offset);
            // A halo keeps the coordinates of its source, which say nothing of the target's size.
            if (copy.tile != tile) access.leaves_tensor = false;
        });
}

bool AccessReader::read_constant(int tile, std::int64_t offset, std::int64_t size, int swizzle,
                                 std::vector<std::uint8_t>& content) const {
    content.clear();
    if (offset + size > cmx_window_bytes) return false;
    Swizzle(blob_.platform, swizzle).for_each_piece(offset, size, [&](std::uint32_t at, std::uint32_t bytes) {
        provenance_.read(blob_.ddr, tile, at, bytes, content);
    });
    return std::ssize(content) == size;
}

}  // namespace vpu::checking
