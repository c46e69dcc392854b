#pragma once

#include <cstdint>

namespace vpu {

/// A cost that a user can do something about.
enum class Loss : std::uint8_t {
    weights,
    spills,
    edge_conversions,
    inner_conversions,
    io_copies,
    shave,
    idle_tiles,
    padded_channels,
    management,
    profiling,
    host,
};

constexpr int loss_count = static_cast<int>(Loss::host) + 1;

}  // namespace vpu
