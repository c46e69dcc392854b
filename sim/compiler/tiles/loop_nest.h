#pragma once

#include "models/isa/dma_descriptor.h"
#include "sim/compiler/ir/network.h"

// Arithmetic on the loops of a `Move`.
namespace vpu::compiler {

struct MoveSide {
    std::int64_t Move::*offset;
    std::int64_t Move::Loop::*stride;
};
constexpr MoveSide source_side{&Move::source_offset, &Move::Loop::source_stride};
constexpr MoveSide destination_side{&Move::destination_offset, &Move::Loop::destination_stride};

std::int64_t elements_moved(const Move& move);

/// The elements that follow one another on one side.
std::int64_t run_of(const Move& move, MoveSide side);

/// The first element touched on one side, and the one after the last.
std::pair<std::int64_t, std::int64_t> touched_by(const Move& move, MoveSide side);

/// The first `count` turns of a loop, and the others.
std::pair<Move, Move> split_loop(const Move& move, std::size_t loop, std::int64_t count);

/// Two moves that make up one which touches elements on both sides of `boundary`. Repeating this ends
/// with few moves, none of which does.
std::pair<Move, Move> split_towards(Move move, MoveSide side, std::int64_t boundary);

/// Moves that copy just those elements which lie from `first` to before `end` on one side.
std::vector<Move> parts_within(const Move& move, MoveSide side, std::int64_t first, std::int64_t end);

/// Nothing if the side has more loops, or longer ones, than a descriptor holds.
std::optional<DmaStream> stream_of(const Move& move, MoveSide side, int element_bytes);

}  // namespace vpu::compiler
