#pragma once

#include <cstring>
#include <string_view>

#include "models/isa/swizzle.h"
#include "models/support/error.h"
#include "models/values/memories.h"

namespace vpu {

/// One tile's CMX as the DPU sees it through a swizzle key. Every access is checked.
class TileView {
public:
    /// `what` names the buffer in a refusal.
    TileView(const Memories& memories, int tile, int key, std::string_view what)
        : swizzle_(memories.platform, key), swizzled_(key != 0), what_(what) {
        if (tile < 0 || tile >= std::ssize(memories.tiles))
            refuse("its {} is in tile {}, outside the blob's {} tiles", what, tile, memories.tiles.size());
        bytes_ = memories.tiles[tile];
        if (swizzled_) bytes_ = bytes_.first(bytes_.size() - bytes_.size() % swizzle_.block_bytes());
    }

    /// The bytes in their logical order: CMX itself, or a copy in `spare`.
    Bytes read(std::int64_t offset, std::size_t size, std::vector<std::uint8_t>& spare) const {
        require_inside(offset, size);
        if (!swizzled_) return bytes_.subspan(offset, size);
        if (spare.size() < size) spare.resize(size);
        copy(offset, size, spare.data());
        return {spare.data(), size};
    }

    void copy(std::int64_t offset, std::size_t size, std::uint8_t* to) const {
        require_inside(offset, size);
        swizzle_.for_each_piece(offset, size, [&](std::uint32_t at, std::uint32_t piece) {
            to = std::copy_n(bytes_.data() + at, piece, to);
        });
    }

    void write(std::int64_t offset, Bytes from) const {
        require_inside(offset, from.size());
        swizzle_.for_each_piece(offset, from.size(), [&](std::uint32_t at, std::uint32_t piece) {
            std::copy_n(from.data(), piece, bytes_.data() + at);
            from = from.subspan(piece);
        });
    }

    void require_inside(std::int64_t offset, std::size_t size) const {
        if (offset < 0 || offset + size > bytes_.size()) [[unlikely]]
            refuse("{} bytes of its {} at offset {:#x} are outside CMX", size, what_, offset);
    }

private:
    WritableBytes bytes_;
    Swizzle swizzle_;
    bool swizzled_;
    std::string_view what_;
};

}  // namespace vpu
