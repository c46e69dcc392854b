#pragma once

#include <cstdint>
#include <map>

#include "models/timeline/footprint.h"

namespace vpu {

/// Remembers for each byte who last wrote it, and a label that its copies share.
class WriterMap {
public:
    /// Bytes whose labels count up from `label`.
    struct Piece {
        Address begin = 0, end = 0, label = 0;
        std::uint32_t writer = 0;
    };

    void write(const Piece& piece);

    /// From `begin` to the next write's edge. A byte that nothing has written is labelled with its address.
    [[nodiscard]] Piece piece_at(Address begin) const;

    /// The whole piece that holds the byte; an empty one if nothing has written that.
    [[nodiscard]] Piece piece_around(Address byte) const;

    /// Calls `visit(writer)` for the pieces that overlap the extent, lowest first and at most `limit` times.
    template <typename Visit>
    void for_each_writer(const Extent& extent, std::size_t limit, Visit visit) const {
        auto piece = pieces_.upper_bound(extent.begin);
        for (; piece != pieces_.end() && piece->second.begin < extent.end && limit > 0; ++piece, --limit)
            visit(piece->second.writer);
    }

private:
    std::map<Address, Piece> pieces_;  ///< disjoint, by their end
};

}  // namespace vpu
