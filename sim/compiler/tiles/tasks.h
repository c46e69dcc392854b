#pragma once

#include <optional>

#include "sim/compiler/ir/program.h"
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

/// A tile's part of a kernel call, shared between its SHAVE cores. The tasks lack their names and stage.
std::vector<Task> kernel_tasks(const Target& target, const Instruction& instruction, int tile,
                               const Box& work, const Operands& operands);

/// A task on every SHAVE, for a kernel that moves its own data. `homes` are those of its inputs and outputs.
std::vector<Task> shared_call_tasks(const Target& target, const Instruction& instruction,
                                    const std::vector<Place>& homes);

/// That any kernel of the network needs on one core.
std::int64_t most_scratch_bytes(const Target& target);

// Ways to cut a task of one variant into several that compute the same.
/// Depthwise and pooling variants have 16, 32 or 64 channels; this takes at most `widest`.
DpuTask in_channel_variants(DpuTask task, int widest);

/// A pointwise operation on pixels that follow one another in memory can take them as rows of any width,
/// which fills the 4x4 patches of the MAC array when the tensor is a single row or column.
std::optional<DpuTask> refolded(DpuTask task, int width);

}  // namespace vpu::compiler
