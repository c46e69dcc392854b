#include "sim/compiler/tiles/regions.h"

#include <algorithm>

namespace vpu::compiler {
namespace {

/// With the padding, so it may start below zero.
Box under_windows(const DpuOperator& dpu, const Box& work) {
    const Window& window = dpu.window;
    return {{work.start.x * window.stride_x - dpu.padding.left,
             work.start.y * window.stride_y - dpu.padding.top, work.start.z},
            {(work.size.x - 1) * window.stride_x + window.kernel_x,
             (work.size.y - 1) * window.stride_y + window.kernel_y, work.size.z}};
}

Box shifted(Box box, Xyz by, int sign) {
    for (const Axis axis : all_axes) box.start.*axis += sign * by.*axis;
    return box;
}

Box kernel_operand(const Instruction& instruction, const Tensor& tensor, const Box& work) {
    Box box = stored_box(tensor);
    for (const Axis axis : all_axes) {
        if (!can_cut(instruction, axis) || tensor.size.*axis == 1) continue;
        box.start.*axis = work.start.*axis;
        box.size.*axis = work.size.*axis;
    }
    return box;
}

Box unclipped_input(const Target& target, const Instruction& instruction, std::size_t input, Box work) {
    const Tensor& tensor = target.tensor(instruction.inputs.at(input));
    const DpuOperator* dpu = dpu_of(instruction);
    work = shifted(work, target.tensor(instruction.outputs.front()).origin, 1);
    if (dpu == nullptr) return kernel_operand(instruction, tensor, shifted(work, tensor.origin, -1));
    if (is_weights(instruction, input)) {
        const bool one_row = tensor.size.y == 1;
        return {{work.start.z, one_row ? 0 : work.start.y - tensor.origin.y, 0},
                {work.size.z, one_row ? 1 : work.size.y, tensor.pitch}};
    }
    Box box = shifted(under_windows(*dpu, work), tensor.origin, -1);
    if (dpu->operation == DpuOperation::convolution) {
        box.start.z = 0;
        box.size.z = tensor.pitch;
    }
    return box;
}

std::int64_t most_elements(const Shares& shares) {
    std::int64_t most = 0;
    for (const Box& box : shares) most = std::max(most, box.size.volume());
    return most;
}

}  // namespace

Xyz largest_size(const Shares& shares) {
    Xyz largest;
    for (const Box& box : shares) {
        for (const Axis axis : all_axes) largest.*axis = std::max(largest.*axis, box.size.*axis);
    }
    return largest;
}

Box part_of(const Box& box, Axis axis, int index, int count, int unit) {
    if (count == 1) return box;
    if (axis == &Xyz::z) unit = channel_group;
    const int units = divide_up(box.size.*axis, unit), each = units / count, larger = units % count;
    const int first = box.start.*axis + unit * (index * each + std::min(index, larger));
    const Box part = clipped(box, axis, first, first + unit * (index < larger ? each + 1 : each));
    return is_empty(part) ? Box{} : part;
}

Box widened(const Box& box, const Tensor& tensor) {
    if (is_empty(box)) return {};
    if (box.size.y == 1) return {{box.start.x, box.start.y, 0}, {box.size.x, 1, tensor.pitch}};
    return {{0, box.start.y, 0}, {tensor.size.x, box.size.y, tensor.pitch}};
}

Shares shared_along(const Box& box, Axis axis, int tiles) {
    Shares shares{};
    for (int tile = 0; tile < tiles; ++tile) shares.at(tile) = part_of(box, axis, tile, tiles);
    return shares;
}

std::int64_t View::bytes() const {
    const std::int64_t elements = most_elements(held);
    return align_up(elements * element_bytes, cmx_block_bytes) +
           (sparse ? align_up(elements / 8, cmx_block_bytes) : 0);
}

std::uint32_t View::map_offset() const {
    return offset + align_up(most_elements(held) * element_bytes, cmx_block_bytes);
}

std::int64_t View::offset_of(int tile, Xyz element) const {
    const auto& [start, size] = held.at(tile);
    const std::int64_t pixel = std::int64_t{element.y - start.y} * size.x + element.x - start.x;
    return offset + (pixel * size.z + element.z - start.z) * element_bytes;
}

void View::add_ranges(int tile, const Box& box, std::vector<Range>& ranges) const {
    const auto add = [&](std::int64_t first, std::int64_t end) {
        const std::int64_t unit = swizzled ? cmx_block_bytes : 1;
        const std::uint64_t begin = first / unit * unit;
        ranges.push_back({{Place::Space::cmx, 1 << tile, begin}, align_up(end, unit) - begin});
    };
    const Xyz last{end_of(box, &Xyz::x) - 1, end_of(box, &Xyz::y) - 1, end_of(box, &Xyz::z) - 1};
    const std::int64_t first = offset_of(tile, box.start), end = offset_of(tile, last) + element_bytes;
    add(first, end);
    if (sparse)
        add(map_offset() + (first - offset) / element_bytes / 8,
            map_offset() + (end - offset) / element_bytes / 8);
}

const DpuOperator* dpu_of(const Instruction& instruction) {
    return std::get_if<DpuOperator>(&instruction.work);
}

bool has_computed_weights(const DpuOperator& dpu) {
    return dpu.operation == DpuOperation::convolution && dpu.weights.empty();
}

bool runs_on_dma(const Instruction& instruction) {
    return dpu_of(instruction) == nullptr && !std::holds_alternative<KernelCall>(instruction.work);
}

bool moves_own_data(const Instruction& instruction) {
    const auto* call = std::get_if<KernelCall>(&instruction.work);
    return call != nullptr && call->cut == KernelCall::Cut::cores;
}

bool is_staged(const Instruction& instruction) {
    return !runs_on_dma(instruction) && !moves_own_data(instruction);
}

bool is_weights(const Instruction& instruction, std::size_t input) {
    return input == 1 && dpu_of(instruction) != nullptr && has_computed_weights(*dpu_of(instruction));
}

bool is_permuted(const Instruction& instruction) {
    const DpuOperator* dpu = dpu_of(instruction);
    return dpu != nullptr && dpu->permutation != Permutation::zxy;
}

bool is_scattered(const Target& target, const Instruction& instruction) {
    if (!is_permuted(instruction)) return false;
    const DpuOperator& dpu = *dpu_of(instruction);
    return dpu.permutation != Permutation::xzy || dpu.channels % channel_group != 0 ||
           turned(whole_work(target, instruction)) != stored_box(target.tensor(instruction.outputs.front()));
}

Box whole_work(const Target& target, const Instruction& instruction) {
    Box work = stored_box(target.tensor(instruction.outputs.front()));
    const DpuOperator* dpu = dpu_of(instruction);
    if (dpu == nullptr) return work;
    work.size.z = align_up(dpu->channels, channel_group);
    if (is_permuted(instruction)) {
        const Xyz input = target.tensor(instruction.inputs.front()).size;
        const auto& [top, bottom, left, right] = dpu->padding;
        work.size.x = (input.x + left + right - dpu->window.kernel_x) / dpu->window.stride_x + 1;
        if (dpu->permutation != Permutation::xzy)
            work.size.y = (input.y + top + bottom - dpu->window.kernel_y) / dpu->window.stride_y + 1;
    }
    return work;
}

bool can_cut(const Instruction& instruction, Axis axis) {
    const auto* call = std::get_if<KernelCall>(&instruction.work);
    if (call == nullptr) return dpu_of(instruction) != nullptr;
    if (axis == &Xyz::y) return call->cut == KernelCall::Cut::rows || call->cut == KernelCall::Cut::pixels;
    return axis == &Xyz::x && call->cut == KernelCall::Cut::pixels;
}

Box input_box(const Target& target, const Instruction& instruction, std::size_t input, const Box& work) {
    if (is_empty(work)) return {};
    return intersection(unclipped_input(target, instruction, input, work),
                        stored_box(target.tensor(instruction.inputs.at(input))));
}

Box output_box(const Target& target, const Instruction& instruction, std::size_t output, const Box& work) {
    if (is_empty(work) || is_scattered(target, instruction)) return work;
    if (is_permuted(instruction)) return turned(work);
    const DpuOperator* dpu = dpu_of(instruction);
    if (dpu == nullptr)
        return kernel_operand(instruction, target.tensor(instruction.outputs.at(output)), work);
    return {{work.start.x, work.start.y, work.start.z + dpu->first_channel}, work.size};
}

Shares input_boxes(const Target& target, const Instruction& instruction, std::size_t input, Shares work) {
    for (Box& box : work) box = input_box(target, instruction, input, box);
    return work;
}

Shares output_boxes(const Target& target, const Instruction& instruction, std::size_t output, Shares work) {
    for (Box& box : work) box = output_box(target, instruction, output, box);
    return work;
}

Xyz largest_input(const Target& target, const Instruction& instruction, std::size_t input, Xyz work) {
    const Box box{{}, unclipped_input(target, instruction, input, {{}, work}).size};
    return intersection(box, stored_box(target.tensor(instruction.inputs.at(input)))).size;
}

Padding padding_of(const Target& target, const Instruction& instruction, const Box& work) {
    const Box box = unclipped_input(target, instruction, 0, work);
    const Xyz input_size = target.tensor(instruction.inputs.front()).size;
    return {.top = std::max(-box.start.y, 0),
            .bottom = std::max(end_of(box, &Xyz::y) - input_size.y, 0),
            .left = std::max(-box.start.x, 0),
            .right = std::max(end_of(box, &Xyz::x) - input_size.x, 0)};
}

}  // namespace vpu::compiler
