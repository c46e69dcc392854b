#include <algorithm>

#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

const Pass pack_first_layer_pass{
    "pack-first-layer",
    "Stores an image of up to 4 channels with 4 to a pixel instead of 16, for the convolution that reads it"};

void pack_first_layer(Network& network) {
    constexpr int packed = 4;
    const std::vector<Uses> uses = uses_of(network);
    const auto only_writer = [&](TensorId tensor) {
        return uses[tensor].writers.size() == 1 ? &network.instructions[uses[tensor].writers[0]] : nullptr;
    };
    const auto convolves = [&](int reader) {
        const auto* dpu = std::get_if<DpuOperator>(&network.instructions[reader].work);
        return dpu != nullptr && dpu->operation == DpuOperation::convolution && !dpu->weights.empty();
    };
    // Strides of a whole `unit` or more shrink with it.
    const auto narrow = [](Move& move, std::int64_t unit) {
        for (Move::Loop& loop : move.loops) {
            if (loop.destination_stride >= unit) loop.destination_stride /= channel_group / packed;
        }
    };

    for (TensorId id = 0; id < std::ssize(network.tensors); ++id) {
        Tensor& image = network.tensors[id];
        Instruction* writer = only_writer(id);
        if (image.size.z > packed || image.pitch != channel_group || writer == nullptr ||
            !std::ranges::all_of(uses[id].readers, convolves))
            continue;

        const auto* dpu = std::get_if<DpuOperator>(&writer->work);
        if (auto* move = std::get_if<Move>(&writer->work)) {
            const Move::Loop& inner = move->loops.back();
            if (move->destination_offset % channel_group != 0 ||
                (inner.destination_stride == 1 && inner.count > packed))
                continue;
            move->destination_offset /= channel_group / packed;
            narrow(*move, channel_group);
        } else if (dpu != nullptr) {
            // The channels are the columns of what it turns.
            Tensor& planes = network.tensors[writer->inputs[0]];
            Instruction* loader = only_writer(writer->inputs[0]);
            Move* load = loader == nullptr ? nullptr : std::get_if<Move>(&loader->work);
            if (dpu->permutation != Permutation::xzy || !is_dpu_identity(*writer) || load == nullptr ||
                uses[writer->inputs[0]].readers.size() != 1)
                continue;
            narrow(*load, std::int64_t{channel_group} * planes.pitch);
            planes.size.x = packed;
        }
        image.pitch = packed;
    }
}

}  // namespace vpu::compiler::lowering
