#include <algorithm>

#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

const Pass weights_in_place_pass{"weights-in-place",
                                 "Streams a product's second matrix from the caller's input, without a copy"};

void weights_in_place(Network& network) {
    const std::vector<Uses> uses = uses_of(network);
    for (const Instruction& copy : network.instructions) {
        const auto* move = std::get_if<Move>(&copy.work);
        const TensorId given = copy.inputs[0], copied = copy.outputs[0];
        Tensor& input = network.tensors[given];
        const Tensor& weights = network.tensors[copied];
        const auto takes_weights = [&](int reader) {
            const Instruction& product = network.instructions[reader];
            const auto* dpu = std::get_if<DpuOperator>(&product.work);
            return dpu != nullptr && dpu->operation == DpuOperation::convolution &&
                   product.inputs[0] != copied;
        };
        if (move == nullptr || input.home != Tensor::Home::input || weights.home != Tensor::Home::free ||
            uses[given].readers.size() != 1 || input.type != weights.type ||
            input.bytes() != weights.bytes() || move->loops.size() != 1 ||
            move->loops[0].count != input.size.volume() || move->loops[0].source_stride != 1 ||
            move->loops[0].destination_stride != 1 ||
            !std::ranges::all_of(uses[copied].readers, takes_weights))
            continue;
        input.size = weights.size;
        input.pitch = weights.pitch;
        for (const int reader : uses[copied].readers) network.instructions[reader].inputs[1] = given;
    }
    remove_unused(network);
}

}  // namespace vpu::compiler::lowering
