#pragma once

#include <algorithm>
#include <cstdint>

#include "models/isa/platform.h"

namespace vpu {

/// How the DPU spreads a buffer over CMX's banks: each block of addresses is rotated by its own amount.
class Swizzle {
public:
    /// Key 0 leaves addresses as they are.
    constexpr Swizzle(Platform platform, int key)
        : key_(key), block_bits_(platform == Platform::npu3720 ? 9 : 10) {}

    [[nodiscard]] constexpr std::uint32_t block_bytes() const { return 1U << block_bits_; }

    constexpr std::uint32_t operator()(std::uint32_t offset) const {
        const std::uint32_t rotation = (offset >> block_bits_) % (1U << key_) << (block_bits_ - key_);
        return offset - offset % block_bytes() + (offset + rotation) % block_bytes();
    }

    /// Calls `visit(offset, size)` for each contiguous piece of memory that holds the range, in order.
    template <typename Visitor>
    void for_each_piece(std::uint32_t offset, std::uint32_t size, Visitor&& visit) const {
        if (key_ == 0) return visit(offset, size);
        while (size > 0) {
            const std::uint32_t stored = (*this)(offset);
            const std::uint32_t piece =
                std::min(size, block_bytes() - std::max(offset % block_bytes(), stored % block_bytes()));
            visit(stored, piece);
            offset += piece;
            size -= piece;
        }
    }

private:
    int key_;
    int block_bits_;
};

}  // namespace vpu
