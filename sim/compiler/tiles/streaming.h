#pragma once

#include "sim/compiler/tiles/plan.h"

// An instruction runs in rounds. In each, every tile computes a piece of its work from operands that are
// either resident or staged in CMX for that round.
namespace vpu::compiler {

/// Whether an operand passes through a staging buffer when each tile's work is cut into `cuts` pieces.
bool stages_input(const Target& target, const Plan& plan, std::size_t index, std::size_t input, Xyz cuts);
bool stages_output(const Target& target, const Plan& plan, std::size_t index, std::size_t output);

/// The least CMX that a round can take for its weights and staged operands.
std::int64_t least_staging_bytes(const Target& target, const Plan& plan, std::size_t index);

struct Rounds {
    Xyz cuts{1, 1, 1};
    bool channels_inside = false;  ///< the inner loop goes over the channels, and not over the pixels
    double us = std::numeric_limits<double>::infinity();  ///< estimated, for all of them
    std::int64_t bytes = 0;                               ///< of CMX that the estimate counts on
};

/// Those that are estimated to be fastest. Refuses an instruction of which no piece fits.
Rounds choose_rounds(const Target& target, const Plan& plan, std::size_t index, std::int64_t room_bytes);
/// That estimate, or a move's.
double instruction_us(const Target& target, const Plan& plan, std::size_t index, std::int64_t room_bytes);

/// The size of a tile's largest piece.
Xyz piece_size(const Target& target, const Plan& plan, std::size_t index, Xyz cuts);
/// The cuts that make this many bands of pixels.
Xyz cuts_for_bands(const Target& target, const Plan& plan, std::size_t index, int bands);

std::vector<Shares> work_of_rounds(const Target& target, const Plan& plan, std::size_t index,
                                   const Rounds& rounds);

}  // namespace vpu::compiler
