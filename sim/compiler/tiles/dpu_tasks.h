#pragma once

#include "sim/compiler/tiles/regions.h"
#include "sim/compiler/tiles/weights.h"

namespace vpu::compiler {

/// An instruction's operands in CMX.
struct Operands {
    std::vector<View> inputs, outputs;
    std::uint32_t weights = 0;
    bool weights_swizzled = false;
};

/// Turns a tile's part of a DPU operator into invariants and variants.
class DpuTaskWriter {
public:
    DpuTaskWriter(const Target& target, const Instruction& instruction, const WeightFormat& weights)
        : target_(target), instruction_(instruction), dpu_(*dpu_of(instruction)), weights_(weights) {}

    /// They lack their names, stage and arithmetic.
    [[nodiscard]] std::vector<Task> tasks(int tile, const Box& work, const Operands& operands) const;
    [[nodiscard]] double cycles(int tile, const Box& work, const Operands& operands) const;

    /// Computed weights that differ from row to row need a block for each row.
    [[nodiscard]] bool has_weights_per_row() const;

private:
    [[nodiscard]] DpuTask one_variant(int tile, const Box& work, const Operands& operands,
                                      std::uint32_t table) const;
    [[nodiscard]] DpuTask cheapest(const DpuTask& plain) const;
    [[nodiscard]] double cycles_of(const DpuTask& task) const;
    [[nodiscard]] Task with_ranges(DpuTask dpu, const Box& work, const Operands& operands,
                                   std::uint32_t table) const;

    const Target& target_;
    const Instruction& instruction_;
    const DpuOperator& dpu_;
    const WeightFormat& weights_;
};

}  // namespace vpu::compiler
