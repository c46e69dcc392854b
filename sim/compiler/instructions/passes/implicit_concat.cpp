#include <algorithm>
#include <utility>

#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {
namespace {

/// Whether the move puts each pixel of `part` into the same pixel of `whole`, where a DPU can write it.
bool places_channels(const Move& move, const Tensor& part, const Tensor& whole) {
    const std::int64_t first = move.destination_offset, end = first + part.size.z;
    if (part.size.x != whole.size.x || part.size.y != whole.size.y || part.type != whole.type ||
        whole.home != Tensor::Home::free || whole.pitch % channel_group != 0 || move.source_offset != 0 ||
        first % channel_group != 0 || part.size.z == whole.size.z || end > whole.size.z ||
        (end % channel_group != 0 && end != whole.size.z))
        return false;
    const Shape shape{std::int64_t{part.size.y} * part.size.x, part.size.z};
    const Move plain = move_between({0, 0, shape, {part.pitch, 1}}, {0, first, shape, {whole.pitch, 1}});
    return std::ranges::equal(move.loops, plain.loops, [](const Move::Loop& a, const Move::Loop& b) {
        return a.count == b.count && a.source_stride == b.source_stride &&
               a.destination_stride == b.destination_stride;
    });
}

}  // namespace

const Pass implicit_concat_pass{"implicit-concat",
                                "Lets DPU tasks write their channels straight into a concatenation"};

void implicit_concat(Network& network) {
    const std::vector<Uses> uses = uses_of(network);
    for (Instruction& copy : network.instructions) {
        const auto* move = std::get_if<Move>(&copy.work);
        const Uses& part = uses[copy.inputs[0]];
        if (move == nullptr || part.writers.size() != 1 || part.readers.size() != 1) continue;

        Instruction& writer = network.instructions[part.writers[0]];
        auto* dpu = std::get_if<DpuOperator>(&writer.work);
        if (dpu == nullptr || dpu->permutation != Permutation::zxy ||
            !places_channels(*move, network.tensors[copy.inputs[0]], network.tensors[copy.outputs[0]]))
            continue;
        dpu->first_channel = static_cast<int>(move->destination_offset);
        writer.outputs = std::exchange(copy.outputs, {});
    }
    remove_unused(network);
}

}  // namespace vpu::compiler::lowering
