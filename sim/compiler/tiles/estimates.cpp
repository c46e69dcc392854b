#include "sim/compiler/tiles/estimates.h"

#include "models/shave/kernel_costs.h"
#include "sim/compiler/tiles/loop_nest.h"
#include "sim/compiler/tiles/tasks.h"

namespace vpu::compiler {
namespace {

double dpu_piece_us(const Target& target, const Instruction& instruction, const WeightFormat& weights,
                    const Box& work) {
    Operands operands{.weights_swizzled = true};
    for (std::size_t i = 0; i < instruction.inputs.size(); ++i) {
        operands.inputs.push_back({0,
                                   {input_box(target, instruction, i, work)},
                                   element_bytes(target.tensor(instruction.inputs[i]))});
    }
    operands.outputs.push_back({0,
                                {output_box(target, instruction, 0, work)},
                                element_bytes(target.tensor(instruction.outputs.front()))});
    return DpuTaskWriter(target, instruction, weights).cycles(0, work, operands) / target.chip.dpu.clock_mhz;
}

double kernel_piece_us(const Target& target, const Instruction& instruction, Xyz piece) {
    const ShaveParameters& shave = target.chip.shave;
    const KernelCost unknown{.element = shave.default_cycles_per_element};
    const KernelCost* known = find_kernel_cost(target.generation().shave_vector_bits,
                                               std::get<KernelCall>(instruction.work).kernel);
    const KernelCost& cost = known != nullptr ? *known : unknown;

    const Tensor& output = target.tensor(instruction.outputs.front());
    int channels = output.size.z;
    double steps = cost.scalar_steps;
    for (const TensorId id : instruction.inputs) {
        const Xyz size = target.tensor(id).size;
        channels = std::max(channels, size.z);
        if (size.z != output.size.z || size.x != output.size.x) ++steps;  // a broadcast starts again
    }
    const double cores = can_cut(instruction, &Xyz::y) ? shaves_per_tile : 1;
    const double calls = piece.x < output.size.x ? std::ceil(piece.y / cores) : 1;
    const double pixel = channels * cost.element + cost.row + steps * shave.scalar_step_cycles;
    return (calls * (shave.call_cycles + cost.entry) +
            pixel * piece.x * piece.y / cores / shave.kernel_speedup) /
           shave.clock_mhz;
}

}  // namespace

double piece_us(const Target& target, const Plan& plan, std::size_t index, Xyz piece) {
    const Instruction& instruction = target.network.instructions[index];
    const InstructionPlan& own = plan.instructions[index];
    if (dpu_of(instruction) == nullptr) return kernel_piece_us(target, instruction, piece);
    const auto [known, is_new] = own.piece_us->try_emplace({piece.x, piece.y, piece.z});
    if (is_new) known->second = dpu_piece_us(target, instruction, own.weights, {{}, piece});
    return known->second;
}

double transfer_us(const Target& target, const Passage& passage) {
    constexpr int ports = 2;
    const DmaParameters& dma = target.chip.dma;
    const double rate = (passage.in_ddr ? dma.ddr_to_cmx : dma.cmx_to_cmx).bytes_per_cycle;
    const double runs = passage.bytes / passage.run_bytes;
    const double least_cycles = dma.cycles_per_run + (passage.in_ddr ? dma.ddr_run_cycles : 0);
    const double stream_us = runs * std::max(passage.run_bytes / rate, least_cycles) / target.chip.fabric_mhz;
    return std::max(stream_us / ports, passage.in_ddr ? passage.bytes / target.ddr_bytes_per_us() : 0);
}

double run_bytes_of(Xyz size, const Tensor& tensor) {
    if (size.z < tensor.pitch) size.x = 1;
    if (size.z < tensor.pitch || size.x < tensor.size.x) size.y = 1;
    return static_cast<double>(size.volume()) * element_bytes(tensor);
}

double move_us(const Target& target, const Instruction& instruction, const Move& move, bool from_ddr,
               bool to_ddr) {
    const auto side_us = [&](MoveSide side, TensorId id, bool in_ddr) {
        const double element = element_bytes(target.tensor(id));
        return transfer_us(target, {element * elements_moved(move), element * run_of(move, side), in_ddr});
    };
    const double read = side_us(source_side, instruction.inputs.front(), from_ddr),
                 write = side_us(destination_side, instruction.outputs.front(), to_ddr);
    const double shared_ddr = element_bytes(target.tensor(instruction.outputs.front())) * 2.0 *
                              elements_moved(move) / target.ddr_bytes_per_us();
    return std::max({read, write, from_ddr && to_ddr ? shared_ddr : 0});
}

}  // namespace vpu::compiler
