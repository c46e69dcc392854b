#include "sim/compiler/tiles/streaming.h"

#include <algorithm>

#include "models/custom_operators/custom_operator.h"
#include "sim/compiler/ir/refusal.h"
#include "sim/compiler/tiles/tasks.h"

namespace vpu::compiler {
namespace {

constexpr int rounds_in_flight = 6;
/// A patch of the MAC array, and two groups of channels.
constexpr Xyz smallest_useful_piece{16, 4, 32};

Xyz piece_size(const InstructionPlan& plan, Xyz cuts) {
    const Xyz size = largest_size(plan.work);
    return {divide_up(size.x, cuts.x), divide_up(size.y, cuts.y),
            cuts.z == 1 ? size.z : align_up(divide_up(size.z, cuts.z), channel_group)};
}

std::int64_t buffer_bytes(Xyz size, const Tensor& tensor) {
    return align_up(size.volume() * element_bytes(tensor), cmx_block_bytes);
}

std::int64_t input_bytes(const Target& target, const Instruction& instruction, std::size_t input, Xyz piece) {
    return buffer_bytes(largest_input(target, instruction, input, piece),
                        target.tensor(instruction.inputs[input]));
}

std::int64_t output_bytes(const Target& target, const Instruction& instruction, std::size_t output,
                          Xyz piece) {
    return buffer_bytes(output_box(target, instruction, output, {{}, piece}).size,
                        target.tensor(instruction.outputs[output]));
}

std::int64_t weight_bytes(const Target& target, const Plan& plan, std::size_t index, Xyz piece) {
    const WeightFormat& weights = plan.instructions[index].weights;
    const std::int64_t block = weights.block_bytes(piece.z);
    const bool per_row =
        block > 0 && DpuTaskWriter(target, target.network.instructions[index], weights).has_weights_per_row();
    return per_row ? block * piece.y : block;
}

std::int64_t staged_input_bytes(const Target& target, const Plan& plan, std::size_t index, Xyz cuts) {
    const Instruction& instruction = target.network.instructions[index];
    const Xyz piece = piece_size(plan.instructions[index], cuts);
    std::int64_t bytes = 0;
    for (std::size_t i = 0; i < instruction.inputs.size(); ++i) {
        if (stages_input(target, plan, index, i, cuts)) bytes += input_bytes(target, instruction, i, piece);
    }
    return bytes;
}

std::string advice_on_cutting(const Instruction& instruction) {
    const auto* call = std::get_if<KernelCall>(&instruction.work);
    if (call == nullptr || call->cut != KernelCall::Cut::none || !custom::is_operator_name(call->kernel))
        return "";
    return fmt::format("; {} takes whole tensors, unless it is declared as cut into rows or elements",
                       call->kernel);
}

}  // namespace

bool stages_input(const Target& target, const Plan& plan, std::size_t index, std::size_t input, Xyz cuts) {
    const Instruction& instruction = target.network.instructions[index];
    const auto& own = plan.tensors[instruction.inputs[input]].resident;
    const DpuOperator* dpu = dpu_of(instruction);
    if (plan.tensors[instruction.inputs[input]].fused) return false;
    if (!own || dpu == nullptr || !is_elementwise(dpu->operation)) return !own;

    // The two operands of an add must have the same strides.
    const Tensor& tensor = target.tensor(instruction.inputs[input]);
    const TensorId other = instruction.inputs[1 - input];
    if (tensor.pitch != target.tensor(other).pitch) return true;
    const Xyz piece = piece_size(plan.instructions[index], cuts);
    return !plan.tensors[other].resident &&
           (piece.z != tensor.pitch || (piece.y > 1 && piece.x != tensor.size.x));
}

bool stages_output(const Target& target, const Plan& plan, std::size_t index, std::size_t output) {
    const Instruction& instruction = target.network.instructions[index];
    return is_scattered(target, instruction) || !plan.tensors[instruction.outputs[output]].resident;
}

std::int64_t staging_bytes(const Target& target, const Plan& plan, std::size_t index, Xyz cuts) {
    const Instruction& instruction = target.network.instructions[index];
    if (std::holds_alternative<Move>(instruction.work)) return 0;
    const Xyz piece = piece_size(plan.instructions[index], cuts);
    std::int64_t bytes =
        weight_bytes(target, plan, index, piece) + staged_input_bytes(target, plan, index, cuts);
    for (std::size_t i = 0; i < instruction.outputs.size(); ++i) {
        if (stages_output(target, plan, index, i)) bytes += output_bytes(target, instruction, i, piece);
    }
    return bytes;
}

std::int64_t unaided_bytes(const Target& target, const Plan& plan, std::size_t index, Xyz piece,
                           std::optional<std::size_t> handed_input) {
    const Instruction& instruction = target.network.instructions[index];
    std::int64_t bytes =
        weight_bytes(target, plan, index, piece) + output_bytes(target, instruction, 0, piece);
    for (std::size_t i = 0; i < instruction.inputs.size(); ++i) {
        if (i != handed_input) bytes += input_bytes(target, instruction, i, piece);
    }
    return bytes;
}

Xyz finest_cuts(const Target& target, const Plan& plan, std::size_t index) {
    Xyz cuts = largest_size(plan.instructions[index].work);
    cuts.z =
        plan.tensors[target.network.instructions[index].outputs.front()].sparse ? 1 : cuts.z / channel_group;
    for (const Axis axis : all_axes) {
        if (!can_cut(target.network.instructions[index], axis)) cuts.*axis = 1;
    }
    return cuts;
}

Xyz choose_cuts(const Target& target, const Plan& plan, std::size_t index, std::int64_t room_bytes) {
    const Instruction& instruction = target.network.instructions[index];
    const auto bytes = [&](Xyz cuts) { return staging_bytes(target, plan, index, cuts); };
    const Xyz size = largest_size(plan.instructions[index].work), finest = finest_cuts(target, plan, index);
    if (bytes(finest) > room_bytes) {
        refuse_layer(instruction.layer, instruction.type,
                     fmt::format("needs at least {} KiB of CMX at once, and a tile has {} KiB for tensors{}",
                                 bytes(finest) / 1024, room_bytes / 1024, advice_on_cutting(instruction)));
    }
    Xyz cuts{1, plan.instructions[index].bands, 1};
    if (const DpuOperator* dpu = dpu_of(instruction)) {
        const Xyz longest{longest_dpu_axis / dpu->window.stride_x, longest_dpu_axis / dpu->window.stride_y,
                          longest_dpu_axis};
        for (const Axis axis : all_axes)
            cuts.*axis = std::max(cuts.*axis, divide_up(size.*axis, longest.*axis));
    }

    // Each step cuts finer along the axis that saves the most.
    const auto refine = [&](Xyz limits, std::int64_t budget, double least_saving) {
        while (bytes(cuts) > budget) {
            std::optional<Xyz> best;
            for (const Axis axis : {&Xyz::z, &Xyz::y, &Xyz::x}) {
                Xyz finer = cuts;
                finer.*axis = std::min(2 * cuts.*axis, limits.*axis);
                if (finer.*axis > cuts.*axis && (!best || bytes(finer) < bytes(*best))) best = finer;
            }
            if (!best || (least_saving > 0 && bytes(*best) > (1 - least_saving) * bytes(cuts))) return;
            cuts = *best;
        }
    };
    Xyz useful;
    for (const Axis axis : all_axes)
        useful.*axis = std::min(finest.*axis, size.*axis / smallest_useful_piece.*axis);
    refine(useful, room_bytes / rounds_in_flight, 0.1);
    refine(finest, room_bytes, 0);
    return cuts;
}

std::vector<Shares> rounds_of(const Target& target, const Plan& plan, std::size_t index, Xyz cuts) {
    const InstructionPlan& own = plan.instructions[index];
    const DpuOperator* dpu = dpu_of(target.network.instructions[index]);
    const int bands = cuts.x * cuts.y;
    // A convolution loads again whichever of its input and its weights changes in the inner loop.
    const bool bands_outside = dpu != nullptr && dpu->operation == DpuOperation::convolution &&
                               staged_input_bytes(target, plan, index, cuts) * bands * (cuts.z - 1) >
                                   own.weights.block_bytes(piece_size(own, cuts).z) * cuts.z * (bands - 1);

    std::vector<Shares> rounds;
    for (int round = 0; round < bands * cuts.z; ++round) {
        const int band = bands_outside ? round / cuts.z : round % bands;
        const Xyz position{band % cuts.x, band / cuts.x, bands_outside ? round % cuts.z : round / bands};
        Shares work = own.work;
        for (Box& box : work) {
            for (const Axis axis : all_axes) box = part_of(box, axis, position.*axis, cuts.*axis);
        }
        if (!std::ranges::all_of(work, is_empty)) rounds.push_back(work);
    }
    return rounds;
}

}  // namespace vpu::compiler
