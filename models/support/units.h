#pragma once

#include <cstdint>
#include <span>

namespace vpu {

using Address = std::uint64_t;
using Bytes = std::span<const std::uint8_t>;

/// Simulated time. It is an integer so that shares of a latency add up exactly.
using Picoseconds = std::int64_t;

/// About a day. Durations saturate here, so that sums of them cannot overflow.
constexpr Picoseconds max_simulated_time = 100'000'000'000'000'000;

constexpr Picoseconds rounded(double ps) {
    constexpr auto limit = static_cast<double>(max_simulated_time);
    return static_cast<Picoseconds>(ps < limit ? ps + 0.5 : limit);  // durations are never negative
}
constexpr Picoseconds from_ns(double ns) { return rounded(ns * 1e3); }
constexpr Picoseconds from_us(double us) { return rounded(us * 1e6); }
constexpr Picoseconds from_cycles(double cycles, double clock_mhz) { return from_us(cycles / clock_mhz); }
constexpr double to_us(Picoseconds time) { return static_cast<double>(time) / 1e6; }

template <typename Integer>
constexpr Integer divide_up(Integer value, Integer step) {
    return (value + step - 1) / step;
}

template <typename Integer>
constexpr Integer align_up(Integer value, Integer step) {
    return divide_up(value, step) * step;
}

}  // namespace vpu
