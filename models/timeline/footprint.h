#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/container/static_vector.hpp>

#include "models/timeline/events.h"

namespace vpu {

/// Bytes in one flat space: the tiles' CMX windows from 0, and DDR at its own addresses.
struct Extent {
    Address begin = 0, end = 0;
    bool has_gaps = false;  ///< only some of the bytes between the two are touched
    Address origin = 0;     ///< if the bytes are a copy of a constant, the DDR address of the first
};

using Extents = boost::container::small_vector<Extent, 8>;

constexpr Address flat_cmx(int tile, Address offset) { return Address{cmx_window_bytes} * tile + offset; }

/// The compiler fuses the transfers to several tiles into one, whose stride leaps from tile to tile. This
/// gives the stream of each leap, or else the stream itself.
boost::container::static_vector<DmaStream, real_max_tiles> leaps_of(Platform platform, DmaStream stream);

/// An extent for each tile that the stream touches. A stream in DDR has one; one in registers, none.
Extents extents_of(Platform platform, const DmaStream& stream);
Extents extents_of(const ShaveTensor& tensor);

/// What a DPU task reads for the input box, from a tensor at `offset`.
Extents input_extents(const DpuInvariant& invariant, int tile, std::uint32_t offset, const Box& input);

/// What a DPU task writes for the output box, in every tile.
Extents output_extents(const DpuInvariant& invariant, int tile, const Box& output,
                       std::span<const Halo> halos = {});

}  // namespace vpu
