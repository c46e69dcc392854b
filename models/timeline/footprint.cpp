#include "models/timeline/footprint.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "models/isa/geometry.h"

namespace vpu {
namespace {

/// Adds `extent`, which is given as offsets, at a location: once for each tile of a multicast.
void place(Extents& extents, const Location& at, Extent extent) {
    if (extent.end <= extent.begin) return;
    if (at.memory == Memory::ddr) extents.push_back(extent);
    if (at.memory != Memory::cmx || extent.begin >= cmx_window_bytes) return;
    const Address end = std::min<Address>(extent.end, cmx_window_bytes);
    for_each_tile_in(at.tiles, [&](int tile) {
        extents.push_back({flat_cmx(tile, extent.begin), flat_cmx(tile, end), extent.has_gaps});
    });
}

Location in_tiles(int mask) { return {Memory::cmx, static_cast<TileMask>(mask)}; }

/// The offsets that a box covers in a buffer. Both are in memory order.
Extent span_of(const Box& box, Xyz buffer, DataType type, std::int64_t base) {
    if (is_empty(box)) return {};
    const auto index = [&](Xyz at) { return (std::int64_t{at.z} * buffer.y + at.y) * buffer.x + at.x; };
    const std::int64_t first = index(box.start);
    const std::int64_t elements = index({box.size.x, box.size.y - 1, box.size.z - 1});
    const auto offset = [&](std::int64_t element) {
        return static_cast<Address>(std::max<std::int64_t>(0, base + element * bits(type) / 8));
    };
    return {offset(first), offset(first + elements), elements > box.size.volume()};
}

}  // namespace

boost::container::static_vector<DmaStream, real_max_tiles> leaps_of(Platform platform, DmaStream stream) {
    auto* const found = std::ranges::find_if(stream.loops, [](const DmaStream::Loop& loop) {
        return loop.count > 1 && loop.count <= real_max_tiles &&
               std::abs(std::int64_t{loop.stride_bytes}) >= real_cmx_window_bytes;
    });
    if (stream.at.memory != Memory::cmx || stream.is_wide || found == stream.loops.end()) return {stream};
    const DmaStream::Loop leap = std::exchange(*found, {});
    boost::container::static_vector<DmaStream, real_max_tiles> leaps(leap.count, stream);
    const Address start = cmx_address(platform, stream.at.first_tile(), 0) + stream.at.offset;
    for (std::int64_t i = 1; i < leap.count; ++i)
        leaps[i].at = locate(platform, start + i * leap.stride_bytes);
    return leaps;
}

Extents extents_of(Platform platform, const DmaStream& stream) {
    Extents extents;
    if (stream.bytes() == 0) return extents;
    for (const DmaStream& piece : leaps_of(platform, stream)) {
        const auto [begin, end] = piece.bounds();
        place(extents, piece.at, {begin, end, end - begin > piece.bytes()});
    }
    return extents;
}

Extents extents_of(const ShaveTensor& tensor) {
    Extents extents;
    if (tensor.elements() <= 0) return extents;
    const Address bytes = divide_up<Address>(span_bits(tensor), 8);
    place(extents, tensor.at,
          {tensor.at.offset, tensor.at.offset + bytes, bytes > static_cast<Address>(tensor.bytes())});
    return extents;
}

Extents input_extents(const DpuInvariant& invariant, int tile, std::uint32_t offset, const Box& input) {
    const int channels = invariant.stored_channels;
    Box box = in_memory_order(input, Permutation::zxy);
    box.size.x = std::min(box.size.x, channels - box.start.x);
    const Extent whole = span_of(box, {channels, invariant.input_size.x}, invariant.input_type, offset);

    Extents extents;
    if (invariant.first_tile_pixels == 0) {
        place(extents, in_tiles(1 << tile), whole);
        return extents;
    }
    const Address first_bytes =
        Address{1} * invariant.first_tile_pixels * channels * bits(invariant.input_type) / 8;
    const Address split = offset + first_bytes;
    place(extents, in_tiles(0b01), {whole.begin, std::min(whole.end, split)});
    if (whole.end > split)
        place(extents, in_tiles(0b10), {std::max(whole.begin, split) - first_bytes, whole.end - first_bytes});
    return extents;
}

Extents output_extents(const DpuInvariant& invariant, int tile, const Box& output,
                       std::span<const Halo> halos) {
    Extents extents;
    for_each_output_copy(invariant, tile, output, halos, [&](const OutputCopy& copy) {
        place(extents, in_tiles(1 << copy.tile),
              span_of(copy.box, copy.buffer, invariant.output_type, copy.data_offset));
    });
    return extents;
}

}  // namespace vpu
