#pragma once

#include <cstddef>

namespace vpu {

/// Starts bringing memory into the host's cache. An inference's tasks outgrow that cache, and an engine knows
/// its next task long before it gets to it. Any address will do.
inline void prefetch(const void* start, std::size_t bytes) {
    constexpr std::size_t line_bytes = 64;
    for (std::size_t at = 0; at < bytes + line_bytes - 1; at += line_bytes)
        __builtin_prefetch(static_cast<const char*>(start) + at);
}

}  // namespace vpu
