#include <algorithm>
#include <array>

#include "sim/compiler/tiles/estimates.h"
#include "sim/compiler/tiles/streaming.h"

// The next level waits for ranges, not for tensors, so cutting two neighbours into bands is all that it takes
// to make them overlap.
namespace vpu::compiler {
namespace {

/// A band costs a barrier and a task's start, so each tile should have this much of it.
constexpr std::int64_t smallest_band_bytes = 24 * 1024;
constexpr int most_bands = 4;
/// The height of a patch of the MAC array.
constexpr int smallest_band_rows = 4;

int worthwhile_bands(Xyz size, const Tensor& tensor) {
    const std::int64_t by_bytes = size.volume() * element_bytes(tensor) / smallest_band_bytes;
    return static_cast<int>(std::clamp<std::int64_t>(
        std::min<std::int64_t>(by_bytes, size.y / smallest_band_rows), 1, most_bands));
}

double band_us(const Target& target, const Plan& plan, std::size_t index, int bands) {
    return piece_us(target, plan, index,
                    piece_size(target, plan, index, cuts_for_bands(target, plan, index, bands)));
}

int fastest_bands(const Target& target, const Plan& plan, std::size_t writer, std::size_t reader) {
    return std::ranges::min(std::array{1, 2, 3, 4, 6, 8}, {}, [&](int bands) {
        const auto [quick, slow] =
            std::minmax({band_us(target, plan, writer, bands), band_us(target, plan, reader, bands)});
        return bands * (slow + handover_us) + quick;
    });
}

}  // namespace

void pipeline_engines(const Target& target, Plan& plan) {
    const auto& instructions = target.network.instructions;
    for (std::size_t reader = 0; reader < instructions.size(); ++reader) {
        // The first window of a tile needs the last rows of the tile above it.
        const DpuOperator* dpu = dpu_of(instructions[reader]);
        if (!can_cut(instructions[reader], &Xyz::y) ||
            (dpu != nullptr && dpu->padding.top > 0 && target.tiles > 1))
            continue;
        for (const TensorId id : instructions[reader].inputs) {
            const int writer = plan.tensors[id].last_writer;
            if (writer < 0 || !can_cut(instructions[writer], &Xyz::y) ||
                instructions[reader].work.index() == instructions[writer].work.index() ||
                plan.instructions[reader].is_skewed)
                continue;
            const int bands = fastest_bands(target, plan, writer, reader);
            for (const std::size_t index : {static_cast<std::size_t>(writer), reader})
                plan.instructions[index].bands = std::max(plan.instructions[index].bands, bands);
        }
    }
}

void overlap_port_moves(const Target& target, Plan& plan) {
    const auto& instructions = target.network.instructions;
    for (std::size_t index = 0; index < instructions.size(); ++index) {
        const Instruction& move = instructions[index];
        if (!std::holds_alternative<Move>(move.work)) continue;
        const bool loads = target.tensor(move.inputs.front()).home == Tensor::Home::input;
        const bool stores = target.tensor(move.outputs.front()).home == Tensor::Home::output;
        const TensorId inner = loads ? move.outputs.front() : move.inputs.front();
        const TensorPlan& use = plan.tensors[inner];
        const auto has_whole_rows = [&](const Box& box) {
            return is_empty(box) || box.size.x == target.tensor(inner).size.x;
        };
        if (loads == stores || use.is_band || !use.resident ||
            !std::ranges::all_of(use.resident->held, has_whole_rows))
            continue;

        const std::size_t neighbour = loads ? use.last : use.first;
        const Xyz held = largest_size(use.resident->held);
        if (!can_cut(instructions[neighbour], &Xyz::y)) continue;
        const int bands = std::min(worthwhile_bands(held, target.tensor(inner)),
                                   largest_size(plan.instructions[neighbour].work).y);
        plan.instructions[index].bands = plan.instructions[neighbour].bands = bands;
    }
}

}  // namespace vpu::compiler
