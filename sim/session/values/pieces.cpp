#include "sim/session/values/pieces.h"

#include <algorithm>
#include <cstring>

#include "models/block/memo.h"
#include "models/dpu_values/tile_view.h"
#include "models/isa/dpu_arithmetic.h"
#include "models/isa/geometry.h"
#include "sim/session/values/buffers.h"

namespace vpu {
namespace {

Shape as_nchw(const Xyz& xyz, int n = 1) { return {n, xyz.z, xyz.y, xyz.x}; }

/// A variant that stands for all of them: its boxes and its padding enclose theirs.
DpuVariant enclosing_variant(const std::vector<const TaskEvent*>& variants) {
    DpuVariant all = *std::get<DpuWork>(variants.front()->work).variant;
    for (const TaskEvent* task : variants) {
        const DpuVariant& variant = *std::get<DpuWork>(task->work).variant;
        if (variant.output.start.z < all.output.start.z) all.weight_offset = variant.weight_offset;
        all.input = hull(all.input, variant.input);
        all.output = hull(all.output, variant.output);
        for (const auto side : {&Padding::top, &Padding::bottom, &Padding::left, &Padding::right})
            all.padding.*side = std::max(all.padding.*side, variant.padding.*side);
    }
    return all;
}

/// In elements, for N, C, H and W.
Shape output_strides(const DpuInvariant& task) {
    const auto& [inner, middle, outer] = axes_in_memory(task.permutation);
    Xyz strides;
    strides.*inner = 1;
    strides.*middle = task.output_size.*inner;
    strides.*outer = task.output_size.*inner * task.output_size.*middle;
    return as_nchw(strides, 0);
}

Tensor read_output_box(const DpuInvariant& task, const Box& box, int dropped_value, const TileView& memory) {
    Tensor tensor = tensor_for({.type = task.output_type, .shape = as_nchw(box.size)});
    const int width = tensor.type.bytes;
    const Shape strides = output_strides(task);
    const std::int64_t first = box.start.z * strides[1] + box.start.y * strides[2] + box.start.x * strides[3];
    std::vector<std::uint8_t> spare;
    std::vector<int> kept(std::int64_t{box.size.x} * box.size.y);  // by pixel, so far
    for_each_element(tensor.shape, strides, [&](std::int64_t index, std::int64_t offset) {
        std::int64_t element = first + offset;
        std::uint8_t* value = &tensor.bytes[index * width];
        if (task.output_sparse) {
            const bool is_kept =
                (memory.read(task.output_map_offset + element / 8, 1, spare)[0] >> element % 8 & 1) != 0;
            std::memcpy(value, &dropped_value, width);
            if (!is_kept) return;
            element += kept[index % std::ssize(kept)]++ - index / std::ssize(kept);
        }
        std::memcpy(value, memory.read(task.output_offset + element * width, width, spare).data(), width);
    });
    return tensor;
}

std::size_t weights_digest(const DpuInvariant& task, const DpuVariant& variant, const TileView& memory) {
    // Each channel's weights are padded to this, so these bytes are never stale.
    constexpr std::size_t leading_bytes = 16;
    std::vector<std::uint8_t> spare;
    const WeightRow row = decode_weight_row(memory.read(variant.weight_offset, WeightRow::bytes, spare));
    const std::uint32_t offset = task.in_tile(task.weight_base + row.weights_offset);
    return digest_of(memory.read(offset, leading_bytes, spare)) ^ (std::size_t{row.scale} << 32 | row.bias);
}

std::size_t input_digest(const DpuInvariant& task, const DpuVariant& variant, const TileView& memory) {
    // These forms keep a pixel elsewhere, and the first of them is never split over channels.
    if (task.first_tile_pixels != 0 || variant.uses_element_table || variant.uses_input_map) return 0;
    const std::int64_t pixel_bytes = task.stored_channels * bits(task.input_type) / 8;
    const std::int64_t pixel =
        std::int64_t{variant.input.start.y} * task.input_size.x + variant.input.start.x;
    std::vector<std::uint8_t> spare;
    return digest_of(memory.read(task.input_offset + pixel * pixel_bytes, pixel_bytes, spare));
}

/// With its axes in the model's order, outermost first.
BlobTensor as_buffer(const ShaveTensor& tensor) {
    BlobTensor buffer{
        .type = tensor.type, .shape = Shape(tensor.rank, 1), .strides_bits = Shape(tensor.rank)};
    for (int inner = 0; inner < tensor.rank; ++inner) {
        const std::size_t axis = (tensor.order >> 4 * (tensor.rank - 1 - inner) & 0xF) - 1;
        if (axis >= buffer.shape.size() || tensor.strides_bits.at(inner) < 0)
            refuse("a kernel's tensor has the axis order {:#x} or a negative stride", tensor.order);
        buffer.shape[axis] = tensor.sizes.at(inner);
        buffer.strides_bits[axis] = tensor.strides_bits.at(inner);
    }
    buffer.bytes = divide_up<std::int64_t>(span_bits(tensor), 8);
    return buffer;
}

LayerTensor as_only_part(Tensor values, int tile) {
    const LayerPart part{tile, 0, Shape(values.shape.size()), values.shape};
    return {std::move(values), {part}};
}

}  // namespace

Piece read_dpu_piece(const std::vector<const TaskEvent*>& variants, Bytes invariant_record,
                     const Memories& memories) {
    const int tile = variants.front()->engine.unit;
    const DpuInvariant& task = *std::get<DpuWork>(variants.front()->work).invariant;
    const DpuVariant all = enclosing_variant(variants);
    const auto view = [&](int key, std::string_view what) { return TileView(memories, tile, key, what); };
    const int dropped_value = decode_arithmetic(memories.platform, invariant_record, task).dropped_value;
    const auto is_copy = [](const Halo& halo) { return halo.data_shift == 0; };

    Piece piece{
        .tensor = as_only_part(
            read_output_box(task, all.output, dropped_value, view(task.output_swizzle, "output")), tile),
        .input_shape = as_nchw(all.input.size),
        .padding = all.padding,
        .buffer = task.output_offset,
        .buffer_shape = as_nchw(task.output_size),
        .offset_in_buffer = as_nchw(all.output.start, 0),
        .is_broadcast = task.casts > 0 || std::ranges::any_of(all.halos, is_copy)};
    if (has_weights(task.operation))
        piece.weights_digest = weights_digest(task, all, view(all.weight_swizzle, "weights"));
    if (task.operation == DpuOperation::convolution)
        piece.input_digest = input_digest(task, all, view(all.input_swizzle, "input"));
    return piece;
}

Piece read_shave_piece(const TaskEvent& task, const Memories& memories) {
    const ShaveCall& call = *std::get<ShaveWork>(task.work).call;
    const std::vector<ShaveTensor>& tensors = call.arguments.tensors;
    const ShaveTensor output = memories.sized(tensors.at(tensors.size() - call.outputs));
    const BlobTensor buffer = as_buffer(output);
    const Bytes memory = memories.read(output.at, buffer.bytes);
    Tensor values = tensor_for(buffer);
    read_buffer(memory, buffer, 0, values);
    return {.tensor = as_only_part(std::move(values), task.engine.unit),
            .input_shape = tensors.front().rank == output.rank ? as_buffer(tensors.front()).shape : Shape()};
}

}  // namespace vpu
