#include "sim/compiler/tiles/loop_nest.h"

#include <algorithm>

namespace vpu::compiler {

std::int64_t elements_moved(const Move& move) {
    std::int64_t count = 1;
    for (const Move::Loop& loop : move.loops) count *= loop.count;
    return count;
}

std::int64_t run_of(const Move& move, MoveSide side) {
    std::int64_t run = 1;
    for (auto loop = move.loops.rbegin(); loop != move.loops.rend(); ++loop) {
        if (loop->count > 1 && (*loop).*side.stride != run) break;
        run *= loop->count;
    }
    return run;
}

std::pair<std::int64_t, std::int64_t> touched_by(const Move& move, MoveSide side) {
    std::int64_t first = move.*side.offset, end = first + 1;
    for (const Move::Loop& loop : move.loops)
        (loop.*side.stride < 0 ? first : end) += (loop.count - 1) * loop.*side.stride;
    return {first, end};
}

std::pair<Move, Move> split_loop(const Move& move, std::size_t loop, std::int64_t count) {
    Move head = move, tail = move;
    head.loops[loop].count = count;
    tail.loops[loop].count -= count;
    for (const MoveSide side : {source_side, destination_side})
        tail.*side.offset += count * move.loops[loop].*side.stride;
    return {head, tail};
}

std::pair<Move, Move> split_towards(Move move, MoveSide side, std::int64_t boundary) {
    const auto widest = std::ranges::max_element(move.loops, {}, [&](const Move::Loop& loop) {
        return loop.count > 1 ? std::abs(loop.*side.stride) : 0;
    });
    if ((*widest).*side.stride < 0) move.run_backwards(*widest);
    const std::int64_t stride = (*widest).*side.stride;
    const std::int64_t first_turn_end = touched_by(move, side).second - (widest->count - 1) * stride;
    const std::int64_t turns_below = boundary < first_turn_end ? 1 : (boundary - first_turn_end) / stride + 1;
    return split_loop(move, widest - move.loops.begin(), turns_below);
}

std::vector<Move> parts_within(const Move& move, MoveSide side, std::int64_t first, std::int64_t end) {
    std::vector<Move> parts;
    for (std::vector<Move> left{simplified(move)}; !left.empty();) {
        Move part = std::move(left.back());
        left.pop_back();
        const auto [low, high] = touched_by(part, side);
        if (high <= first || low >= end) continue;
        if (low >= first && high <= end) {
            parts.push_back(std::move(part));
            continue;
        }
        auto [head, tail] = split_towards(part, side, low < first ? first : end);
        left.push_back(std::move(tail));
        left.push_back(std::move(head));
    }
    return parts;
}

std::optional<DmaStream> stream_of(const Move& move, MoveSide side, int element_bytes) {
    constexpr std::size_t long_loops = 2;
    constexpr std::int64_t most_short_turns = 1 << 16;
    DmaStream stream{.run_bytes = static_cast<std::uint32_t>(element_bytes)};
    std::size_t used = 0;
    for (auto loop = move.loops.rbegin(); loop != move.loops.rend(); ++loop) {
        const std::int64_t stride = (*loop).*side.stride * element_bytes;
        if (loop->count == 1) continue;
        if (used == 0 && stride == stream.run_bytes) {
            stream.run_bytes *= loop->count;
            continue;
        }
        if (used == stream.loops.size() || (used >= long_loops && loop->count > most_short_turns))
            return std::nullopt;
        stream.loops.at(used++) = {static_cast<std::uint32_t>(loop->count),
                                   static_cast<std::int32_t>(stride)};
    }
    return stream;
}

}  // namespace vpu::compiler
