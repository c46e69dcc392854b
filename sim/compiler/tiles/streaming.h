#pragma once

#include "sim/compiler/tiles/plan.h"

// An instruction runs in rounds. In each, every tile computes a piece of its work from operands that are
// either resident or staged in CMX for that round.
namespace vpu::compiler {

/// Whether an operand passes through a staging buffer when each tile's work is cut into `cuts` pieces.
bool stages_input(const Target& target, const Plan& plan, std::size_t index, std::size_t input, Xyz cuts);
bool stages_output(const Target& target, const Plan& plan, std::size_t index, std::size_t output);

/// The CMX that a round takes for its weights and staged operands.
std::int64_t staging_bytes(const Target& target, const Plan& plan, std::size_t index, Xyz cuts);

/// The same for a piece of this size if nothing is resident, but for an input that a chain hands over.
std::int64_t unaided_bytes(const Target& target, const Plan& plan, std::size_t index, Xyz piece,
                           std::optional<std::size_t> handed_input);

/// The cuts that make the smallest pieces.
Xyz finest_cuts(const Target& target, const Plan& plan, std::size_t index);

/// Cuts that leave room for the next rounds to load while one runs, if that is possible with pieces of a
/// useful size. Refuses an instruction of which no piece fits.
Xyz choose_cuts(const Target& target, const Plan& plan, std::size_t index, std::int64_t room_bytes);

/// Each round's work, in the order that loads the fewest bytes.
std::vector<Shares> rounds_of(const Target& target, const Plan& plan, std::size_t index, Xyz cuts);

}  // namespace vpu::compiler
