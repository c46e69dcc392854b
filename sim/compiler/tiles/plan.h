#pragma once

#include <map>
#include <optional>

#include "sim/compiler/tiles/regions.h"
#include "sim/compiler/tiles/weights.h"

namespace vpu::compiler {

/// By the size of a piece of work.
using PieceTimes = std::map<std::array<int, 3>, double>;

struct InstructionPlan {
    WeightFormat weights;
    std::shared_ptr<PieceTimes> piece_us;  ///< which an instruction's bands share
    Shares work{};                         ///< empty for a move
    int bands = 1;           ///< at least; they let another engine start on the first pixels early
    bool is_band = false;    ///< of a group, and so split by pixels
    bool is_skewed = false;  ///< other engines work on other bands meanwhile
};

struct TensorPlan {
    int first = -1, last = -1;  ///< the instructions during which it exists
    int first_writer = -1, last_writer = -1, first_reader = -1;
    /// Its home for all that time. Otherwise it lives in DDR, and parts of it are staged in CMX.
    std::optional<View> resident;
    bool is_band = false;       ///< of a group, which counts on having it in CMX
    bool stays_in_ddr = false;  ///< for a kernel that moves its own data
    bool sparse = false;        ///< if it is resident
};

/// The decisions that are made before any task is written.
struct Plan {
    std::vector<InstructionPlan> instructions;
    std::vector<TensorPlan> tensors;
    /// For each instruction, the CMX that resident tensors leave.
    std::vector<std::int64_t> room_bytes;
};

/// A plan that knows only when each tensor is used.
Plan plan_of(const Network& network, std::vector<InstructionPlan> instructions);

/// By rows. Where there are too few, several tiles share each.
Shares split_by_pixels(const Target& target, const Instruction& instruction, const Box& work);
/// Shares each instruction's work among the tiles.
void choose_splits(const Target& target, Plan& plan);

/// Marks the results of a ReLU that only convolutions read.
void choose_sparse_activations(const Target& target, Plan& plan);

/// Gives CMX addresses to the tensors that save more there than the room for staging would.
void allocate_cmx(const Target& target, Plan& plan);

void swizzle_activations(const Target& target, Plan& plan);

/// Cuts neighbouring DPU operators and kernels into bands.
void pipeline_engines(const Target& target, Plan& plan);
/// Cuts the moves of inputs and outputs into bands, and the layers next to them.
void overlap_port_moves(const Target& target, Plan& plan);

/// Moves each stage of loads from DDR to the earliest place in the order where its buffer is free.
void prefetch_loads(const Target& target, Program& program);

}  // namespace vpu::compiler
