#pragma once

#include <optional>

#include "sim/compiler/tiles/regions.h"
#include "sim/compiler/tiles/weights.h"

namespace vpu::compiler {

struct InstructionPlan {
    WeightFormat weights;
    Shares work{};  ///< empty for a move
};

struct TensorPlan {
    int first = -1, last = -1;  ///< the instructions that use it
    /// Its home for all that time. Otherwise it lives in DDR, and parts of it are staged in CMX.
    std::optional<View> resident;
};

/// The decisions that are made before any task is written.
struct Plan {
    std::vector<InstructionPlan> instructions;
    std::vector<TensorPlan> tensors;
};

/// Shares each instruction's work among the tiles.
void choose_splits(const Target& target, Plan& plan);

/// Gives CMX addresses to the tensors that fit beside what each instruction needs for staging.
void allocate_cmx(const Target& target, Plan& plan);

void swizzle_activations(const Target& target, Plan& plan);

/// Moves each stage of loads from DDR to the earliest place in the order where its buffer is free.
void prefetch_loads(const Target& target, Program& program);

}  // namespace vpu::compiler
