#pragma once

#include <optional>

#include "sim/compiler/tiles/regions.h"
#include "sim/compiler/tiles/weights.h"

namespace vpu::compiler {

struct InstructionPlan {
    WeightFormat weights;
    Shares work{};  ///< empty for a move
    int bands = 1;  ///< at least; they let another engine start on the first rows early
};

struct TensorPlan {
    int first = -1, last = -1;  ///< the instructions that use it
    /// Its home for all that time. Otherwise it lives in DDR, and parts of it are staged in CMX.
    std::optional<View> resident;
    bool fused = false;   ///< it has no home: only bands of it ever exist, inside a chain
    bool sparse = false;  ///< if it is resident
};

/// Neighbouring instructions that take turns, each on a band of rows.
struct Chain {
    std::size_t first = 0, last = 0;
    int bands = 1;
    std::vector<std::int64_t> room_bytes;  ///< for each instruction's weights and staging

    [[nodiscard]] std::int64_t bytes() const;
};

/// The decisions that are made before any task is written.
struct Plan {
    std::vector<InstructionPlan> instructions;
    std::vector<TensorPlan> tensors;
    std::vector<Chain> chains;
};

/// Shares each instruction's work among the tiles.
void choose_splits(const Target& target, Plan& plan);

/// Marks the results of a ReLU that only convolutions read.
void choose_sparse_activations(const Target& target, Plan& plan);

/// Gives CMX addresses to the tensors that fit beside what each instruction needs for staging.
void allocate_cmx(const Target& target, Plan& plan);

void swizzle_activations(const Target& target, Plan& plan);

/// Cuts neighbouring DPU operators and kernels into bands.
void pipeline_engines(const Target& target, Plan& plan);
/// Cuts the moves of inputs and outputs into bands, and the layers next to them.
void overlap_port_moves(const Target& target, Plan& plan);

/// Moves each stage of loads from DDR to the earliest place in the order where its buffer is free.
void prefetch_loads(const Target& target, Program& program);

/// Finds chains of instructions whose intermediate tensors would spill, and lets each run band by band
/// instead. It changes their work and their tensors' lifetimes, so CMX must be allocated again.
void fuse_vertically(const Target& target, Plan& plan);

/// The work of each of a chain's instructions, given that of the last. Neighbouring bands and tiles compute
/// the rows that they both need twice.
std::vector<Shares> work_along(const Target& target, const Chain& chain, const Shares& last_work);

}  // namespace vpu::compiler
