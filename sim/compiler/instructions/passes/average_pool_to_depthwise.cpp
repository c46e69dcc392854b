#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

const Pass average_pool_to_depthwise_pass{
    "average-pool-to-depthwise",
    "Runs an average pool as a depthwise convolution, into which factors and biases per channel can fuse"};

void average_pool_to_depthwise(Network& network) {
    for (Instruction& instruction : network.instructions) {
        auto* pool = std::get_if<DpuOperator>(&instruction.work);
        if (pool == nullptr || pool->operation != DpuOperation::average_pool) continue;
        const int taps = pool->channels * pool->window.kernel_x * pool->window.kernel_y;
        const bool bytes = network.tensors[instruction.inputs[0]].type == DataType::u8;
        pool->operation = DpuOperation::depthwise;
        pool->weights =
            WeightBytes(bytes ? std::vector<std::uint8_t>(taps, 1) : half_bytes(std::vector<float>(taps, 1)));
        pool->post.scale.resize(pool->channels, float{pool->post.scale[0]});
        pool->post.bias.resize(pool->channels);
    }
}

}  // namespace vpu::compiler::lowering
