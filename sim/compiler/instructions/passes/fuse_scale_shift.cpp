#include <algorithm>
#include <cmath>

#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

const Pass fuse_scale_shift_pass{
    "fuse-scale-shift", "Applies constant factors and biases in the PPE of the DPU task before them"};

bool fuse_scale_shift(const Fusion& fusion) {
    const DpuOperator& next = fusion.next;
    PostProcessing& post = fusion.writer.post;
    const std::vector<float>&factors = next.post.scale, &offsets = next.post.bias;
    const auto is_linear = [](const PostProcessing& step) {
        return step.slope == 1 && std::isinf(step.low) && std::isinf(step.high);
    };
    if (next.operation != DpuOperation::depthwise || next.window != Window{} || !is_linear(post) ||
        !is_linear(next.post) || fusion.writer.permutation != Permutation::zxy ||
        next.weights != half_bytes(std::vector<float>(next.channels, 1)))
        return false;

    // Only an operator with weights has a table with a scale for each channel. Without one, an integer
    // accumulator is too coarse for a bias.
    const auto is_uniform = [](const std::vector<float>& values) {
        return std::ranges::min(values) == std::ranges::max(values);
    };
    const bool has_table = !fusion.writer.weights.empty();
    if (std::ranges::min(factors) <= 0 && (!has_table || fusion.input.type != DataType::f16)) return false;
    if (!has_table && (!is_uniform(factors) || !is_uniform(offsets) || fusion.input.type != DataType::f16))
        return false;

    for (std::size_t channel = 0; channel < post.scale.size(); ++channel) {
        post.scale[channel] *= factors[channel];
        post.bias[channel] = post.bias[channel] * factors[channel] + offsets[channel];
    }
    return true;
}

}  // namespace vpu::compiler::lowering
