#include "sim/analysis/hazards/provenance.h"

#include <algorithm>

namespace vpu::checking {
namespace {

constexpr Address first_result_label = ddr_end;
constexpr Address first_fresh_label = 2 * ddr_end;
constexpr std::size_t max_carried_pieces = 256;
constexpr std::size_t max_compared_pieces = 1 << 14;

/// Where a stream's nth byte is. A stride can leap from tile to tile.
Location location_of(Platform platform, const DmaStream& stream, std::uint64_t byte) {
    const Address offset = stream.run_offset(byte / stream.run_bytes) + byte % stream.run_bytes;
    if (stream.at.memory != Memory::cmx || stream.is_wide || offset < real_cmx_window_bytes)
        return {stream.at.memory, stream.at.tiles, offset};
    return locate(platform, cmx_address(platform, stream.at.first_tile(), 0) + offset);
}

Address flat_address_of(const Location& at) {
    return flat_address(at.memory == Memory::cmx ? at.first_tile() : ddr_space, at.offset);
}

}  // namespace

Address Provenance::result_label(int tile, Address offset) {
    return first_result_label + flat_address(tile, offset);
}

void Provenance::write(int space, Address begin, Address end, std::optional<Address> label) {
    labels_.write({flat_address(space, begin), flat_address(space, end),
                   label.value_or(first_fresh_label + labels_used_)});
    if (!label) labels_used_ += end - begin;
}

Provenance::Pieces Provenance::source_of(const DmaDescriptor& dma) const {
    Pieces source;
    if (dma.fills || dma.gathers || dma.codec != DmaCodec::none ||
        dma.source.bytes() != dma.destination.bytes())
        return source;
    const auto [first, end] = dma.source.bounds();
    const Address begin = flat_address_of({dma.source.at.memory, dma.source.at.tiles, first});
    for (Address at = begin; at - begin < end - first && source.size() < max_carried_pieces;
         at = source.back().end)
        source.push_back(labels_.piece_at(at));
    return source;
}

Provenance::Pieces Provenance::written_by(const DmaDescriptor& dma, const Pieces& source,
                                          std::size_t limit) const {
    const std::uint64_t bytes = dma.source.bytes();
    const std::uint64_t read_run = dma.source.contiguous_bytes();
    const std::uint64_t written_run = dma.destination.contiguous_bytes();
    if (source.empty() || bytes / std::min(read_run, written_run) > limit) return {};

    Pieces written;
    for (std::uint64_t done = 0, size = 0, steps = 0; done < bytes; done += size) {
        const Address from = flat_address_of(location_of(platform_, dma.source, done));
        auto known = std::ranges::upper_bound(source, from, {}, &Piece::end);
        if (known == source.end() || from < known->begin || ++steps > 2 * limit) return {};
        size = std::min({read_run - done % read_run, written_run - done % written_run, known->end - from});
        const Location to = location_of(platform_, dma.destination, done);
        for_each_space(to, [&](int space) {
            const Address begin = flat_address(space, to.offset);
            if (space != no_space)
                written.push_back({begin, begin + size, known->label + (from - known->begin)});
        });
    }
    std::ranges::sort(written, {}, &Piece::begin);
    return written;
}

void Provenance::copy(const DmaDescriptor& dma, const Pieces& source) {
    for (const Piece& piece : written_by(dma, source, max_carried_pieces)) labels_.write(piece);
}

Provenance::Pieces Provenance::route_of(const DmaDescriptor& dma) const {
    return written_by(dma, source_of(dma), max_compared_pieces);
}

std::optional<Provenance::Pieces> Provenance::differences(const DmaDescriptor& one, const Pieces& one_source,
                                                          const DmaDescriptor& other,
                                                          const Pieces& other_source) const {
    const Pieces some = written_by(one, one_source, max_compared_pieces);
    const Pieces others = written_by(other, other_source, max_compared_pieces);
    Pieces different;
    bool are_twins = false;
    for (auto a = some.begin(), b = others.begin(); a != some.end() && b != others.end();
         ++(a->end <= b->end ? a : b)) {
        if (a->end <= b->begin || b->end <= a->begin) continue;
        if (a->label - a->begin == b->label - b->begin) {
            are_twins = true;
        } else {
            different.push_back({std::max(a->begin, b->begin), std::min(a->end, b->end)});
        }
    }
    return are_twins ? std::optional(different) : std::nullopt;
}

bool Provenance::read(const DdrImage& ddr, int tile, Address offset, std::uint64_t size,
                      std::vector<std::uint8_t>& content) const {
    for (Address at = flat_address(tile, offset), end = at + size; at < end;) {
        const Piece piece = labels_.piece_at(at);
        const std::uint64_t bytes = std::min(piece.end, end) - at;
        const DdrImage::Region* region = ddr.find(piece.label, bytes);
        if (region == nullptr || !region->constant) return false;
        const Bytes constant = ddr.try_read(piece.label, bytes);
        content.insert(content.end(), constant.begin(), constant.end());
        at += bytes;
    }
    return true;
}

}  // namespace vpu::checking
