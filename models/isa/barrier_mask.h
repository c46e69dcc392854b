#pragma once

#include <bit>
#include <cstdint>

namespace vpu {

/// A set of physical barriers. Iterating gives their numbers in rising order.
struct BarrierMask {
    static constexpr int capacity = 128;

    std::uint64_t low = 0;
    std::uint64_t high = 0;

    [[nodiscard]] bool empty() const { return (low | high) == 0; }
    [[nodiscard]] bool has(int barrier) const {
        return ((barrier < 64 ? low : high) >> barrier % 64 & 1) != 0;
    }
    void add(int barrier) { (barrier < 64 ? low : high) |= 1ULL << barrier % 64; }
    bool operator==(const BarrierMask&) const = default;

    // A mask is its own iterator: the barriers not yet visited.
    [[nodiscard]] BarrierMask begin() const { return *this; }
    [[nodiscard]] static BarrierMask end() { return {}; }
    int operator*() const { return low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high); }
    BarrierMask& operator++() {
        std::uint64_t& word = low != 0 ? low : high;
        word &= word - 1;
        return *this;
    }
};

struct TaskBarriers {
    BarrierMask wait;
    BarrierMask post;
};

/// 3720 only: when the runtime may feed a task and when it may reuse the task's slot, in virtual barriers.
struct FeedGate {
    std::uint32_t start_after = 0;
    std::uint32_t clean_after = 0;
};

}  // namespace vpu
