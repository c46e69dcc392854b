#include "sim/compiler/tiles/tasks.h"

#include <utility>

#include "models/custom_operators/signature.h"
#include "sim/compiler/ir/refusal.h"

namespace vpu::compiler {
namespace {

constexpr int elements_worth_a_call = 16384;
constexpr std::uint64_t row_major_order = 0x4321;

ShaveTensor shave_tensor(const View& view, int tile, const Box& box, const Tensor& tensor) {
    const Xyz held = view.held.at(tile).size;
    const std::int64_t element = bits(tensor.type), pixel = element * held.z, row = pixel * held.x;
    return {.at = {Memory::cmx, mask_of_tile(tile), static_cast<Address>(view.offset_of(tile, box.start))},
            .type = tensor.type,
            .rank = 4,
            .sizes = {tensor.size.z, box.size.x, box.size.y, 1},
            .strides_bits = {element, pixel, row, row * held.y},
            .order = row_major_order};
}

/// The pixels must follow one another in memory.
void make_pixels_planes(ShaveTensor& tensor) {
    tensor.sizes[2] *= std::exchange(tensor.sizes[1], 1);
    tensor.strides_bits[2] = tensor.strides_bits[1];
    tensor.strides_bits[3] = tensor.strides_bits[2] * tensor.sizes[2];
}

int cores_sharing(const Target& target, const Instruction& instruction) {
    return moves_own_data(instruction) ? target.tiles * shaves_per_tile : 1;
}

KernelTask without_tensors(const Target& target, const Instruction& instruction, int tile, int core) {
    const auto& call = std::get<KernelCall>(instruction.work);
    KernelTask kernel{.tile = tile, .core = core, .kernel = call.kernel, .attributes = call.attributes};
    if (call.scratch_bytes) {
        const int cores = cores_sharing(target, instruction);
        custom::append_seat({(tile * shaves_per_tile + core) % cores, cores, target.scratch_bytes},
                            kernel.attributes);
    }
    return kernel;
}

Task kernel_task(const Target& target, const Instruction& instruction, int tile, int core, const Box& work,
                 const Operands& operands) {
    const auto& call = std::get<KernelCall>(instruction.work);
    Task task;
    KernelTask kernel = without_tensors(target, instruction, tile, core);
    const auto add = [&](const View& view, const Box& box, TensorId id, std::vector<Range>& ranges) {
        kernel.tensors.push_back(shave_tensor(view, tile, box, target.tensor(id)));
        if (call.pixels_are_planes) make_pixels_planes(kernel.tensors.back());
        view.add_ranges(tile, box, ranges);
    };
    for (std::size_t i = 0; i < instruction.inputs.size(); ++i)
        add(operands.inputs[i], input_box(target, instruction, i, work), instruction.inputs[i], task.reads);
    for (std::size_t i = 0; i < instruction.outputs.size(); ++i)
        add(operands.outputs[i], output_box(target, instruction, i, work), instruction.outputs[i],
            task.writes);
    if (call.attributes_of_piece) {
        const Tensor& output = target.tensor(instruction.outputs.front());
        kernel.attributes = call.attributes_of_piece({work.size.x, work.size.y, output.size.z}, output.pitch);
    }
    task.work = std::move(kernel);
    return task;
}

}  // namespace

std::vector<Task> kernel_tasks(const Target& target, const Instruction& instruction, int tile,
                               const Box& work, const Operands& operands) {
    // Each invocation gets pixels that follow one another in memory: whole rows, or a part of one row.
    const int width = target.tensor(instruction.outputs.front()).size.x;
    std::vector<Task> tasks;
    const auto add = [&](int core, const Box& part) {
        const int rows = part.size.x < width ? part.size.y : 1;
        for (int row = 0; row < rows && !is_empty(part); ++row)
            tasks.push_back(
                kernel_task(target, instruction, tile, core, part_of(part, &Xyz::y, row, rows), operands));
    };
    if (!can_cut(instruction, &Xyz::y)) {
        add(0, work);
        return tasks;
    }
    const bool halves_last_row = work.size.y % shaves_per_tile != 0 && can_cut(instruction, &Xyz::x) &&
                                 (work.size.y == 1 || work.size.x * work.size.z >= elements_worth_a_call);
    Box rows = work, last_row = part_of(work, &Xyz::y, work.size.y - 1, work.size.y);
    if (halves_last_row) --rows.size.y;
    for (int core = 0; core < shaves_per_tile; ++core) {
        add(core, part_of(rows, &Xyz::y, core, shaves_per_tile));
        if (halves_last_row) add(core, part_of(last_row, &Xyz::x, core, shaves_per_tile));
    }
    return tasks;
}

std::vector<Task> shared_call_tasks(const Target& target, const Instruction& instruction,
                                    const std::vector<Place>& homes) {
    Task whole;
    std::vector<ShaveTensor> tensors;
    const auto add = [&](TensorId id, std::vector<Range>& ranges) {
        const Tensor& tensor = target.tensor(id);
        ranges.push_back({homes[tensors.size()], static_cast<std::uint64_t>(tensor.bytes())});
        tensors.push_back(shave_tensor({.held = {stored_box(tensor)}}, 0, stored_box(tensor), tensor));
    };
    for (const TensorId id : instruction.inputs) add(id, whole.reads);
    for (const TensorId id : instruction.outputs) add(id, whole.writes);

    std::vector<Task> tasks;
    for (int tile = 0; tile < target.tiles; ++tile) {
        for (int core = 0; core < shaves_per_tile; ++core) {
            Task& task = tasks.emplace_back(whole);
            auto& kernel = task.work.emplace<KernelTask>(without_tensors(target, instruction, tile, core));
            kernel.tensors = tensors;
            kernel.homes = homes;
            task.writes.push_back({{Place::Space::cmx, 1 << tile, target.scratch_offset(core)},
                                   static_cast<std::uint64_t>(target.scratch_bytes)});
        }
    }
    return tasks;
}

std::int64_t most_scratch_bytes(const Target& target) {
    // One block is left for whatever else the network does.
    const std::int64_t room_bytes =
        (target.cmx_bytes() / cmx_block_bytes - 1) / shaves_per_tile * cmx_block_bytes;
    std::int64_t most = 0;
    for (const Instruction& instruction : target.network.instructions) {
        const auto* call = std::get_if<KernelCall>(&instruction.work);
        if (call == nullptr || !call->scratch_bytes) continue;
        try {
            most = std::max(most, call->scratch_bytes(target.generation().platform,
                                                      cores_sharing(target, instruction), room_bytes));
        } catch (const BadInput& error) {
            refuse_layer(instruction.layer, instruction.type,
                         fmt::format("has a fault in its kernel, {}", error.what()));
        }
    }
    return align_up(most, cmx_block_bytes);
}

}  // namespace vpu::compiler
