#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

namespace {

/// A DPU operator's only reader, which a pass may merge into it.
struct Fusion {
    DpuOperator& writer;
    const Instruction& reader;
    const DpuOperator& next;
    const Tensor& input;   ///< the writer's
    const Tensor& output;  ///< the reader's
};

bool is_linear(const PostProcessing& step) {
    return step.slope == 1 && std::isinf(step.low) && std::isinf(step.high) && !step.curve;
}

bool fills(const DpuOperator& writer, const Tensor& output) {
    return writer.permutation != Permutation::zxy ||
           (writer.first_channel == 0 && writer.channels >= output.size.z);
}

/// Each of these two says whether the writer now does the reader's work too.
bool fuse_scale_shift(const Fusion& fusion) {
    const DpuOperator& next = fusion.next;
    PostProcessing& post = fusion.writer.post;
    const std::vector<float>&factors = next.post.scale, &offsets = next.post.bias;
    if (next.operation != DpuOperation::depthwise || next.window != Window{} || !is_linear(post) ||
        !is_linear(next.post) || fusion.writer.permutation != Permutation::zxy ||
        !std::ranges::equal(next.weights, half_bytes(std::vector<float>(next.channels, 1))))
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

bool absorb_copy(const Fusion& fusion) {
    const auto& [writer, reader, next, input, output] = fusion;
    PostProcessing& post = writer.post;
    const PostProcessing& then = next.post;
    if (!is_dpu_identity(reader) || then.scale[0] != 0.5F || then.bias[0] != 0) return false;
    if ((then.curve && !is_linear(post)) || (post.curve && then.slope != 1)) return false;
    if (then.slope != 1 && (std::isfinite(post.low) || std::isfinite(post.high))) return false;
    // With a slope the channels share the largest scale, and their weights would shrink out of fp16 beside
    // it.
    const auto [least, most] =
        std::ranges::minmax(post.scale, {}, [](float scale) { return std::abs(scale); });
    if (then.slope != 1 && std::abs(most) > 16 * std::max(std::abs(least), 1.0F)) return false;
    if (output.type == DataType::f32 && (input.type != DataType::f16 || std::isfinite(post.high)))
        return false;
    if (writer.permutation != Permutation::zxy && next.permutation != Permutation::zxy) return false;

    if (then.curve) post.curve = then.curve;
    post.slope *= then.slope;
    post.low = std::clamp(post.low, then.low, then.high);
    post.high = std::clamp(post.high, then.low, then.high);
    if (next.permutation != Permutation::zxy) writer.permutation = next.permutation;
    return true;
}

/// What a reader that only copies is there for.
const Pass& pass_of_copy(const Fusion& fusion) {
    if (fusion.next.permutation != Permutation::zxy) return fuse_permute_pass;
    if (fusion.output.type == DataType::u8) return fuse_quantise_pass;
    return fusion.output.type == DataType::f32 ? convert_output_in_dpu_pass : fuse_activations_pass;
}

}  // namespace

const Pass fuse_scale_shift_pass{
    "fuse-scale-shift", "Applies constant factors and biases in the PPE of the DPU task before them"};
const Pass fuse_activations_pass{"fuse-activations",
                                 "Applies ReLU, PReLU and clamps in the PPE of the DPU task before them"};
const Pass fuse_quantise_pass{"fuse-quantise", "Quantises in the PPE of the DPU task before the quantiser"};
const Pass fuse_permute_pass{"fuse-permute",
                             "Lets the DPU task before a transposition write its result transposed"};

void fuse_operators(Network& network, const PassChoice& passes) {
    std::vector<Uses> uses = uses_of(network);
    for (Instruction& reader : network.instructions) {
        const auto* next = std::get_if<DpuOperator>(&reader.work);
        const Uses& between = uses[reader.inputs[0]];
        if (next == nullptr || between.writers.size() != 1 || between.readers.size() != 1 ||
            network.tensors[reader.inputs[0]].type != DataType::f16)
            continue;
        Instruction& writer = network.instructions[between.writers[0]];
        auto* first = std::get_if<DpuOperator>(&writer.work);
        if (first == nullptr || uses[reader.outputs[0]].writers.size() != 1) continue;
        // After `implicit_concat`, a tensor's only writer may leave channels of padding beside its own.
        if (!fills(*first, network.tensors[reader.inputs[0]]) || next->first_channel != 0) continue;

        const Fusion fusion{*first, reader, *next, network.tensors[writer.inputs[0]],
                            network.tensors[reader.outputs[0]]};
        if ((passes.runs(fuse_scale_shift_pass) && fuse_scale_shift(fusion)) ||
            (passes.runs(pass_of_copy(fusion)) && absorb_copy(fusion))) {
            uses[reader.outputs[0]].writers = between.writers;
            writer.outputs = std::exchange(reader.outputs, {});
        }
    }
    remove_unused(network);
}

}  // namespace vpu::compiler::lowering
