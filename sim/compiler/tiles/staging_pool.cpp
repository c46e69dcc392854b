#include "sim/compiler/tiles/staging_pool.h"

#include <algorithm>
#include <deque>

namespace vpu::compiler {

void StagingPool::mark(std::uint32_t offset, std::int64_t bytes, int time) {
    std::fill_n(free_since_.begin() + (offset - start_) / cmx_block_bytes, bytes / cmx_block_bytes, time);
}

std::optional<std::uint32_t> StagingPool::take(std::int64_t bytes, std::int64_t alignment) {
    const std::int64_t blocks = bytes / cmx_block_bytes;
    std::optional<std::uint32_t> best;
    int best_time = occupied;
    // A window slides down from the top, where resident tensors are rarest. `latest` leads with its maximum.
    std::deque<std::int64_t> latest;
    for (std::int64_t block = std::ssize(free_since_) - 1; block >= 0; --block) {
        while (!latest.empty() && free_since_[latest.back()] <= free_since_[block]) latest.pop_back();
        latest.push_back(block);
        if (latest.front() >= block + blocks) latest.pop_front();
        if (block + blocks > std::ssize(free_since_) || free_since_[latest.front()] >= best_time ||
            (start_ + block * cmx_block_bytes) % alignment != 0)
            continue;
        best_time = free_since_[latest.front()];
        best = start_ + block * cmx_block_bytes;
    }
    if (best) occupy(*best, bytes);
    return best;
}

StagingPool::Gap StagingPool::largest_gap() const {
    Gap largest, gap{start_};
    for (const int time : free_since_) {
        gap.bytes += cmx_block_bytes;
        if (time == occupied) gap = {static_cast<std::uint32_t>(gap.offset + gap.bytes)};
        if (gap.bytes > largest.bytes) largest = gap;
    }
    return largest;
}

}  // namespace vpu::compiler
