#include <algorithm>

#include "sim/compiler/tiles/plan.h"
#include "sim/compiler/tiles/tasks.h"

namespace vpu::compiler {
namespace {

/// A byte that an instruction holds in every tile is a byte less for prefetching, which is charged at this
/// share of the time that it takes to load.
constexpr double lost_prefetch_share = 0.05;
/// Activations beyond this share of CMX are expected to spill.
constexpr double spill_threshold = 0.8;

/// If `broadcasts`, every tile gets the whole output.
double cost_us(const Target& target, const Plan& plan, std::size_t index, const Shares& work,
               bool broadcasts) {
    const Instruction& instruction = target.network.instructions[index];
    const WeightFormat& weights = plan.instructions[index].weights;
    const Tensor& output = target.tensor(instruction.outputs.front());
    Operands operands{.weights_swizzled = true};
    for (std::size_t i = 0; i < instruction.inputs.size(); ++i) {
        const Tensor& input = target.tensor(instruction.inputs[i]);
        operands.inputs.push_back({0, input_boxes(target, instruction, i, work), element_bytes(input), true});
    }
    View& written = operands.outputs.emplace_back(
        View{0, output_boxes(target, instruction, 0, work), element_bytes(output), true});
    written.shared = broadcasts && !is_scattered(target, instruction);
    if (written.shared) std::fill_n(written.held.begin(), target.tiles, stored_box(output));

    std::int64_t activations = written.bytes();
    for (const View& view : operands.inputs) activations += view.bytes();
    const auto held = static_cast<double>(activations + weights.block_bytes(work.front().size.z));
    const bool spills = static_cast<double>(activations) > spill_threshold * target.cmx_bytes();
    const double ddr_bytes = lost_prefetch_share * held * target.tiles + (spills ? 2 * activations : 0);
    return DpuTaskWriter(target, instruction, weights).cycles(0, work.front(), operands) /
               target.chip.dpu.clock_mhz +
           ddr_bytes / target.ddr_bytes_per_us();
}

}  // namespace

Shares split_by_pixels(const Target& target, const Instruction& instruction, const Box& work) {
    if (!target.passes.runs(tile_pass::split_height) || !can_cut(instruction, &Xyz::y)) return {work};
    const int tiles_per_row = target.tiles / work.size.y;
    if (tiles_per_row < 2 || !can_cut(instruction, &Xyz::x)) return shared_along(work, &Xyz::y, target.tiles);
    Shares shares{};
    for (int tile = 0; tile < tiles_per_row * work.size.y; ++tile) {
        const Box row = part_of(work, &Xyz::y, tile / tiles_per_row, work.size.y);
        shares.at(tile) = part_of(row, &Xyz::x, tile % tiles_per_row, tiles_per_row);
    }
    return shares;
}

void choose_splits(const Target& target, Plan& plan) {
    // What it would add to a tensor's writers to send all of it to every tile.
    std::vector<double> broadcast_us(target.network.tensors.size());
    for (std::size_t index = 0; index < plan.instructions.size(); ++index) {
        const Instruction& instruction = target.network.instructions[index];
        if (!is_staged(instruction)) continue;
        const Box whole = whole_work(target, instruction);
        Shares& work = plan.instructions[index].work = split_by_pixels(target, instruction, whole);
        if (dpu_of(instruction) == nullptr || target.tiles == 1 || plan.instructions[index].is_band) continue;

        double least = cost_us(target, plan, index, work, false);
        double to_broadcast = cost_us(target, plan, index, work, true) - least;
        if (const Shares alone{whole}; cost_us(target, plan, index, alone, false) < least) work = alone;

        if (target.passes.runs(tile_pass::split_channels) && whole.size.z > channel_group) {
            const Shares by_channels = shared_along(whole, &Xyz::z, target.tiles);
            double cost = cost_us(target, plan, index, by_channels, true);
            for (const TensorId input : instruction.inputs) cost += broadcast_us[input];
            if (cost < least) {
                work = by_channels;
                to_broadcast = 0;
                for (const TensorId input : instruction.inputs) broadcast_us[input] = 0;
            }
        }
        // The readers' own costs already count the memory that it takes.
        broadcast_us[instruction.outputs.front()] += to_broadcast / 2;
    }
}

}  // namespace vpu::compiler
