#pragma once

#include <functional>
#include <vector>

#include "models/isa/shave_descriptor.h"

namespace vpu {

using WritableBytes = std::span<std::uint8_t>;

inline bool are_apart(Bytes a, Bytes b) {
    const std::less_equal before;
    return before(a.data() + a.size(), b.data()) || before(b.data() + b.size(), a.data());
}

/// The bytes that a task computes on. It needs no SystemC, so the functions that use it need no kernel to
/// test.
struct Memories {
    Platform platform = encoded_platform;
    std::vector<WritableBytes> tiles;
    DdrReader read_ddr;
    std::function<WritableBytes(Address address, std::size_t size)>
        write_ddr;  ///< empty span if there is none

    /// Both refuse a range that is not memory. Of a multicast address they give the first tile.
    [[nodiscard]] Bytes read(const Location& at, std::uint64_t size) const;
    [[nodiscard]] WritableBytes write(const Location& at, std::uint64_t size) const;

    [[nodiscard]] WritableBytes cmx(int tile, std::uint64_t offset, std::uint64_t size) const;

    /// A dynamic tensor with the sizes that memory holds for it now; any other as it is.
    [[nodiscard]] ShaveTensor sized(const ShaveTensor& tensor) const;
};

}  // namespace vpu
