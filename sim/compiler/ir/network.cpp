#include "sim/compiler/ir/network.h"

#include <algorithm>

namespace vpu::compiler {

void Move::run_backwards(Loop& loop) {
    source_offset += (loop.count - 1) * loop.source_stride;
    destination_offset += (loop.count - 1) * loop.destination_stride;
    loop = {loop.count, -loop.source_stride, -loop.destination_stride};
}

Move simplified(Move move) {
    for (Move::Loop& loop : move.loops) {
        if (loop.destination_stride < 0) move.run_backwards(loop);
    }
    std::ranges::stable_sort(move.loops, std::greater{}, &Move::Loop::destination_stride);
    std::vector<Move::Loop> loops;
    for (Move::Loop loop : move.loops) {
        if (loop.count == 1) continue;
        if (!loops.empty() && loops.back().source_stride == loop.count * loop.source_stride &&
            loops.back().destination_stride == loop.count * loop.destination_stride) {
            loop.count *= loops.back().count;
            loops.pop_back();
        }
        loops.push_back(loop);
    }
    move.loops = std::move(loops);
    return move;
}

}  // namespace vpu::compiler
