#pragma once

#include <optional>
#include <vector>

#include "sim/compiler/tiles/target.h"

namespace vpu::compiler {

/// The CMX that no resident tensor occupies at the moment. It hands out the place that has been free for
/// the longest, so that a load into it can start as early as possible. Without prefetch it hands out the same
/// place again, so a load waits for the layer before.
class StagingPool {
public:
    explicit StagingPool(const Target& target)
        : rotates_(target.passes.runs(tile_pass::prefetch)),
          start_(target.cmx_start()),
          free_since_(target.cmx_bytes() / cmx_block_bytes) {}

    void occupy(std::uint32_t offset, std::int64_t bytes) { mark(offset, bytes, occupied); }
    void release(std::uint32_t offset, std::int64_t bytes, int time) {
        mark(offset, bytes, rotates_ ? time : 0);
    }

    std::optional<std::uint32_t> take(std::int64_t bytes, std::int64_t alignment = cmx_block_bytes);

    struct Gap {
        std::uint32_t offset = 0;
        std::int64_t bytes = 0;
    };
    [[nodiscard]] Gap largest_gap() const;

private:
    static constexpr int occupied = std::numeric_limits<int>::max();

    void mark(std::uint32_t offset, std::int64_t bytes, int time);

    bool rotates_;
    std::uint32_t start_;
    std::vector<int> free_since_;  ///< for each block
};

}  // namespace vpu::compiler
