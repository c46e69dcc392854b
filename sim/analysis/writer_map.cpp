#include "sim/analysis/writer_map.h"

namespace vpu {

void WriterMap::write(const Extent& extent, std::uint32_t writer) {
    auto next = pieces_.upper_bound(extent.begin);
    if (next != pieces_.end() && next->second.begin < extent.begin)
        pieces_.emplace_hint(next, extent.begin, next->second);
    while (next != pieces_.end() && next->first <= extent.end) next = pieces_.erase(next);
    if (next != pieces_.end() && next->second.begin < extent.end) {
        Piece& rest = next->second;
        if (rest.origin != 0) rest.origin += extent.end - rest.begin;
        rest.begin = extent.end;
    }
    pieces_.emplace_hint(next, extent.end, Piece{extent.begin, extent.origin, writer});
}

Address WriterMap::origin_of(Address begin, std::uint64_t size) const {
    const auto found = pieces_.upper_bound(begin);
    if (found == pieces_.end()) return 0;
    const auto& [end, piece] = *found;
    const bool holds = piece.begin <= begin && begin + size <= end;
    return holds && piece.origin != 0 ? piece.origin + (begin - piece.begin) : 0;
}

}  // namespace vpu
