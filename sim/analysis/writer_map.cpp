#include "sim/analysis/writer_map.h"

namespace vpu {

void WriterMap::write(const Piece& piece) {
    if (piece.end <= piece.begin) return;
    auto next = pieces_.upper_bound(piece.begin);
    if (next != pieces_.end() && next->second.begin == piece.begin && next->first == piece.end) {
        next->second = piece;
        return;
    }
    if (next != pieces_.end() && next->second.begin < piece.begin)
        pieces_.emplace_hint(next, piece.begin, next->second)->second.end = piece.begin;
    while (next != pieces_.end() && next->first <= piece.end) next = pieces_.erase(next);
    if (next != pieces_.end() && next->second.begin < piece.end) {
        next->second.label += piece.end - next->second.begin;
        next->second.begin = piece.end;
    }
    pieces_.emplace_hint(next, piece.end, piece);
}

WriterMap::Piece WriterMap::piece_at(Address begin) const {
    const auto found = pieces_.upper_bound(begin);
    if (found == pieces_.end()) return {begin, UINT64_MAX, begin};
    const Piece& piece = found->second;
    if (begin < piece.begin) return {begin, piece.begin, begin};
    return {begin, piece.end, piece.label + (begin - piece.begin), piece.writer};
}

WriterMap::Piece WriterMap::piece_around(Address byte) const {
    const auto found = pieces_.upper_bound(byte);
    return found != pieces_.end() && found->second.begin <= byte ? found->second : Piece{byte, byte, byte};
}

}  // namespace vpu
