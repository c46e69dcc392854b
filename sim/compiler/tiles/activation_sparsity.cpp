#include "sim/compiler/tiles/plan.h"

namespace vpu::compiler {
namespace {

/// A pixel is packed as one element, so one variant must write all its channels, with weights that fit
/// this share of CMX.
constexpr int whole_weights_divisor = 4;

bool writes_whole_sparse_pixels(const Target& target, const Instruction& instruction,
                                const InstructionPlan& plan) {
    const DpuOperator* dpu = dpu_of(instruction);
    if (dpu == nullptr || is_permuted(instruction) || dpu->operation != DpuOperation::convolution)
        return false;
    const Tensor& output = target.tensor(instruction.outputs.front());
    const bool rectifies =
        dpu->post.slope == 0 || dpu->post.low == 0 || (output.type == DataType::u8 && output.zero_point == 0);
    return rectifies && largest_size(plan.work).z == output.pitch && output.size.z == output.pitch &&
           !output.starts_filled &&
           plan.weights.block_bytes(output.pitch) <= target.cmx_bytes() / whole_weights_divisor;
}

}  // namespace

void choose_sparse_activations(const Target& target, Plan& plan) {
    for (std::size_t index = 0; index < plan.instructions.size(); ++index) {
        const Instruction& instruction = target.network.instructions[index];
        const DpuOperator* dpu = dpu_of(instruction);
        const bool takes_sparse = dpu != nullptr && dpu->operation == DpuOperation::convolution;
        for (std::size_t i = takes_sparse ? 1 : 0; i < instruction.inputs.size(); ++i)
            plan.tensors[instruction.inputs[i]].sparse = false;
        for (const TensorId id : instruction.outputs) {
            plan.tensors[id].sparse =
                plan.tensors[id].first_writer == static_cast<int>(index) &&
                target.tensor(id).home == Tensor::Home::free &&
                writes_whole_sparse_pixels(target, instruction, plan.instructions[index]);
        }
    }
}

}  // namespace vpu::compiler
