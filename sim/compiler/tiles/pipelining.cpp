#include <algorithm>

#include "sim/compiler/tiles/plan.h"

// The next level waits for ranges, not for tensors, so cutting two neighbours into bands is all that it takes
// to make them overlap.
namespace vpu::compiler {
namespace {

/// A band costs a barrier and a task's start, so each tile should have this much of it.
constexpr std::int64_t smallest_band_bytes = 24 * 1024;
constexpr int most_bands = 4;
/// The height of a patch of the MAC array.
constexpr int smallest_band_rows = 4;

int worthwhile_bands(Xyz size, const Tensor& tensor, int least_rows) {
    const std::int64_t by_bytes = size.volume() * element_bytes(tensor) / smallest_band_bytes;
    return static_cast<int>(
        std::clamp<std::int64_t>(std::min<std::int64_t>(by_bytes, size.y / least_rows), 1, most_bands));
}

/// Rows that are long enough are refolded or go to a kernel, so one of them makes a band.
int least_rows_of(Xyz work) { return work.x >= 64 ? 1 : smallest_band_rows; }

}  // namespace

void pipeline_engines(const Target& target, Plan& plan) {
    const auto& instructions = target.network.instructions;
    const auto cut = [&](std::size_t index) {
        InstructionPlan& own = plan.instructions[index];
        const Xyz work = largest_size(own.work);
        own.bands =
            worthwhile_bands(work, target.tensor(instructions[index].outputs.front()), least_rows_of(work));
    };
    for (std::size_t reader = 0; reader < instructions.size(); ++reader) {
        for (const TensorId id : instructions[reader].inputs) {
            const int writer = plan.tensors[id].first;
            if (can_cut(instructions[reader], &Xyz::y) && can_cut(instructions[writer], &Xyz::y) &&
                instructions[reader].work.index() != instructions[writer].work.index()) {
                cut(writer);
                cut(reader);
            }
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
        if (loads == stores || !use.resident || !std::ranges::all_of(use.resident->held, has_whole_rows))
            continue;

        const std::size_t neighbour = loads ? use.last : use.first;
        const Xyz held = largest_size(use.resident->held);
        if (!can_cut(instructions[neighbour], &Xyz::y)) continue;
        const int bands = std::min(worthwhile_bands(held, target.tensor(inner), smallest_band_rows),
                                   largest_size(plan.instructions[neighbour].work).y);
        plan.instructions[index].bands = plan.instructions[neighbour].bands = bands;
    }
}

}  // namespace vpu::compiler
