#include "sim/compiler/instructions/fusion.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/compiler/instructions/optimisations.h"
#include "sim/compiler/instructions/uses.h"

namespace vpu::compiler::lowering {

bool Fusion::absorb_copy() const {
    PostProcessing& post = writer.post;
    const PostProcessing& then = next.post;
    if (!is_dpu_identity(reader) || then.scale[0] != 0.5F || then.bias[0] != 0) return false;
    if (then.slope != 1 && (std::isfinite(post.low) || std::isfinite(post.high))) return false;
    // With a slope the channels share the largest scale, and their weights would shrink out of fp16 beside
    // it.
    const auto [least, most] =
        std::ranges::minmax(post.scale, {}, [](float scale) { return std::abs(scale); });
    if (then.slope != 1 && std::abs(most) > 16 * std::max(std::abs(least), 1.0F)) return false;
    if (output.type == DataType::f32 && (input.type != DataType::f16 || std::isfinite(post.high)))
        return false;
    if (writer.permutation != Permutation::zxy && next.permutation != Permutation::zxy) return false;

    post.slope *= then.slope;
    post.low = std::clamp(post.low, then.low, then.high);
    post.high = std::clamp(post.high, then.low, then.high);
    if (next.permutation != Permutation::zxy) writer.permutation = next.permutation;
    return true;
}

void fuse_operators(Network& network, const PassChoice& passes) {
    const std::array rules{
        std::pair(&fuse_scale_shift_pass, &fuse_scale_shift),
        std::pair(&fuse_activations_pass, &fuse_activations),
        std::pair(&fuse_quantise_pass, &fuse_quantise),
        std::pair(&fuse_permute_pass, &fuse_permute),
        std::pair(&convert_output_in_dpu_pass, &fuse_output_conversion),
    };
    std::vector<Uses> uses = uses_of(network);
    for (Instruction& reader : network.instructions) {
        const auto* next = std::get_if<DpuOperator>(&reader.work);
        const Uses& between = uses[reader.inputs[0]];
        if (next == nullptr || between.writers.size() != 1 || between.readers.size() != 1 ||
            network.tensors[reader.inputs[0]].type != DataType::f16)
            continue;
        Instruction& writer = network.instructions[between.writers[0]];
        auto* first = std::get_if<DpuOperator>(&writer.work);
        if (first == nullptr) continue;

        const Fusion fusion{*first, reader, *next, network.tensors[writer.inputs[0]],
                            network.tensors[reader.outputs[0]]};
        if (std::ranges::any_of(
                rules, [&](const auto& rule) { return passes.runs(*rule.first) && rule.second(fusion); })) {
            uses[reader.outputs[0]].writers = between.writers;
            writer.outputs = std::exchange(reader.outputs, {});
        }
    }
    remove_unused(network);
}

}  // namespace vpu::compiler::lowering
