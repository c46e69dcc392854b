#pragma once

#include <cstdint>
#include <map>

#include "models/timeline/footprint.h"

namespace vpu {

/// Remembers who last wrote each byte, and which constant it is a copy of.
class WriterMap {
public:
    void write(const Extent& extent, std::uint32_t writer);

    /// Calls `visit(writer)` for the pieces that overlap the extent, lowest first and at most `limit` times.
    template <typename Visit>
    void for_each_writer(const Extent& extent, std::size_t limit, Visit visit) const {
        auto piece = pieces_.upper_bound(extent.begin);
        for (; piece != pieces_.end() && piece->second.begin < extent.end && limit > 0; ++piece, --limit)
            visit(piece->second.writer);
    }

    /// The DDR address of the constant that these bytes are a copy of, or 0.
    [[nodiscard]] Address origin_of(Address begin, std::uint64_t size) const;

private:
    struct Piece {
        Address begin = 0;
        Address origin = 0;
        std::uint32_t writer = 0;
    };

    std::map<Address, Piece> pieces_;  ///< disjoint, by their end
};

}  // namespace vpu
