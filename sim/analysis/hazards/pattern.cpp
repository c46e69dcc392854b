#include "sim/analysis/hazards/pattern.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>

namespace vpu::checking {

void sort_and_merge(Runs& runs) {
    if (!std::ranges::is_sorted(runs)) std::ranges::sort(runs);
    std::size_t kept = 0;
    for (const Run& run : runs) {
        if (kept > 0 && run.begin <= runs[kept - 1].end) {
            runs[kept - 1].end = std::max(runs[kept - 1].end, run.end);
        } else {
            runs[kept++] = run;
        }
    }
    runs.resize(kept);
}

std::optional<Run> first_overlap(const Runs& some, const Runs& others) {
    auto one = some.begin();
    auto other = others.begin();
    while (one != some.end() && other != others.end()) {
        if (one->overlaps(*other))
            return Run{std::max(one->begin, other->begin), std::min(one->end, other->end)};
        ++(one->end <= other->begin ? one : other);
    }
    return std::nullopt;
}

Pattern::Pattern(std::int64_t base, std::int64_t run_bytes, std::span<const Loop> loops)
    : base_(base), run_(run_bytes) {
    boost::container::small_vector<Loop, 8> rising;
    for (const Loop& loop : loops) {
        if (loop.count <= 1 || loop.stride == 0) continue;
        if (loop.stride < 0) base_ += (loop.count - 1) * loop.stride;
        const Loop forward{loop.count, std::abs(loop.stride)};
        rising.insert(std::ranges::upper_bound(rising, forward.stride, {}, &Loop::stride), forward);
    }
    for (const Loop& loop : rising) {
        if (loop.stride <= run_) {
            run_ += (loop.count - 1) * loop.stride;
        } else if (!loops_.empty() && loop.stride == loops_.back().count * loops_.back().stride) {
            loops_.back().count *= loop.count;
        } else {
            loops_.push_back(loop);
        }
    }
}

std::optional<Pattern> Pattern::of_bits(std::int64_t base_bits, std::int64_t run_bits,
                                        std::span<const Loop> loops) {
    Pattern pattern(base_bits, run_bits, loops);
    if (pattern.base_ % 8 != 0) return std::nullopt;
    pattern.base_ /= 8;
    pattern.run_ = divide_up<std::int64_t>(pattern.run_, 8);
    for (Loop& loop : pattern.loops_) {
        if (loop.stride % 8 != 0) return std::nullopt;
        loop.stride /= 8;
    }
    return pattern;
}

Pattern Pattern::swizzled(Platform platform, int key) const {
    Pattern pattern = *this;
    if (key != 0) pattern.swizzle_.emplace(platform, key);
    return pattern;
}

Run Pattern::span() const {
    Run whole{base_, base_ + run_};
    for (const Loop& loop : loops_) whole.end += (loop.count - 1) * loop.stride;
    return whole;
}

Run Pattern::hull() const {
    const Run whole = span();
    if (!swizzle_) return whole;
    const std::int64_t block = swizzle_->block_bytes();
    return {whole.begin / block * block, align_up(whole.end, block)};
}

double Pattern::cost() const {
    double count = 1;
    for (const Loop& loop : loops_) count *= static_cast<double>(loop.count);
    return count;
}

Runs Pattern::runs() const {
    Runs plain{{base_, base_ + run_}};
    plain.reserve(static_cast<std::size_t>(cost()));
    for (const Loop& loop : loops_) {
        const std::size_t inner = plain.size();
        for (std::int64_t shift = loop.stride; shift < loop.count * loop.stride; shift += loop.stride) {
            for (std::size_t i = 0; i < inner; ++i)
                plain.push_back({plain[i].begin + shift, plain[i].end + shift});
        }
    }
    sort_and_merge(plain);
    if (!swizzle_) return plain;

    // Swizzling turns each block in itself, so only the ragged ends of a run move.
    const std::int64_t block = swizzle_->block_bytes();
    Runs stored;
    const auto add_ragged = [&](std::int64_t begin, std::int64_t end) {
        swizzle_->for_each_piece(begin, end - begin, [&](std::int64_t at, std::int64_t size) {
            stored.push_back({at, at + size});
        });
    };
    for (const Run& run : plain) {
        const std::int64_t first_whole = std::min(align_up(run.begin, block), run.end);
        const std::int64_t last_whole = std::max(run.end / block * block, first_whole);
        add_ragged(run.begin, first_whole);
        if (first_whole < last_whole) stored.push_back({first_whole, last_whole});
        add_ragged(last_whole, run.end);
    }
    sort_and_merge(stored);
    return stored;
}

}  // namespace vpu::checking
