#include "sim/analysis/hazards/contested_bytes.h"

#include <algorithm>

namespace vpu::checking {

ContestedBytes::ContestedBytes(Hazard race, const Provenance::Pieces& pieces) : race_(std::move(race)) {
    for (const Provenance::Piece& piece : pieces) bytes_.add({piece.begin, piece.end});
}

ByteSet ContestedBytes::part_in(const Access& access) const {
    const auto flat = [&](const Run& run) {
        return Interval(flat_address(access.space, run.begin), flat_address(access.space, run.end));
    };
    ByteSet part;
    if (!boost::icl::intersects(bytes_, flat(access.bytes.hull()))) return part;
    for (const Run& run : access.bytes.runs()) boost::icl::add_intersection(part, bytes_, flat(run));
    return part;
}

bool ContestedBytes::follow(Platform platform, const DmaDescriptor* dma, std::span<const Access> accesses) {
    ByteSet copies;
    if (std::ranges::any_of(
            accesses, [&](const Access& access) { return !access.writes && !part_in(access).empty(); })) {
        // Before any write, a byte's label is its address.
        const Provenance::Pieces route =
            dma != nullptr ? Provenance(platform).route_of(*dma) : Provenance::Pieces();
        if (route.empty()) return false;
        for (const auto& [begin, end, source, writer] : route) {
            ByteSet read;
            boost::icl::add_intersection(read, bytes_, Interval(source, source + (end - begin)));
            for (const Interval& part : read)
                copies.add({begin + (part.lower() - source), begin + (part.upper() - source)});
        }
    }
    for (const Access& access : accesses) {
        if (access.writes) bytes_ -= part_in(access);
    }
    bytes_ += copies;
    return true;
}

}  // namespace vpu::checking
