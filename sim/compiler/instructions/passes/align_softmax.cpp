#include <algorithm>

#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

const Pass align_softmax_pass{
    "align-softmax", "Gives a softmax its rows with their padding, since unaligned rows take a slower loop"};

void align_softmax(Network& network) {
    const std::vector<Uses> uses = uses_of(network);
    // Other kernels, and weights, are made for a tensor's present number of channels.
    const auto ignores_channels = [&](int user, bool reads) {
        const auto& work = network.instructions[user].work;
        const auto* dpu = std::get_if<DpuOperator>(&work);
        return std::holds_alternative<Move>(work) || (dpu != nullptr && (!reads || dpu->weights.empty()));
    };
    for (Instruction& instruction : network.instructions) {
        auto* call = std::get_if<KernelCall>(&instruction.work);
        if (call == nullptr || call->kernel != "softmax") continue;
        const Uses &before = uses[instruction.inputs[0]], &after = uses[instruction.outputs[0]];
        if (before.readers.size() != 1 ||
            !std::ranges::all_of(before.writers, [&](int user) { return ignores_channels(user, false); }) ||
            !std::ranges::all_of(after.readers, [&](int user) { return ignores_channels(user, true); }))
            continue;
        Tensor &input = network.tensors[instruction.inputs[0]],
               &output = network.tensors[instruction.outputs[0]];
        *call = softmax_call(call->kernel, output.pitch - output.size.z);
        input.size.z = output.size.z = output.pitch;
        output.starts_filled = false;
    }
}

}  // namespace vpu::compiler::lowering
