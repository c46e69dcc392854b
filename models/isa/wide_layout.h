#pragma once

#include "models/isa/dpu_layout.h"

// Wide descriptors are our own extension of the 4000's, for chips with more tiles or CMX than its fields can
// name. No real chip reads them. Each says by a tag that it is wide, in bits that Intel's blobs leave clear,
// and the encoders write the real form wherever that will do. Fields are {byte, bit, width}.

namespace vpu::wide {

/// A CMX address, above all of DDR: the tag, a bit for each tile, and the offset.
constexpr int address_tag_shift = 40, address_tiles_shift = 24;
constexpr Address address_tag = 0x80;

constexpr std::uint32_t tag = 0x4544'4957;  // "WIDE"

/// With the tag, the offsets of an invariant, its variants and their weight tables have 24 bits and not 21.
constexpr Field invariant_tag{256, 0, 32};

/// With the tag, which reads as a region that is off, a variant has these rows in place of its six regions.
namespace halo_row {
constexpr Field variant_tag{halo_region::first_byte, 0, 32}, count{halo_region::first_byte + 4, 0, 8};
constexpr std::size_t bytes = 20, most = max_tiles - 1;
constexpr Field tiles{0, 0, 16}, begin_x{2, 0, 16}, begin_y{4, 0, 16}, end_x{6, 0, 16}, end_y{8, 0, 16};
constexpr Field target_width{10, 0, 16}, data_shift{12, 0, 32}, map_shift{16, 0, 32};

/// The first rows lie in the variant. If it has more, it takes the next slot too.
constexpr std::size_t in_first_slot = 4, slot_bytes = 224;
constexpr std::size_t first_byte(std::size_t row) {
    return row < in_first_slot ? halo_region::first_byte + 8 + row * bytes
                               : slot_bytes + (row - in_first_slot) * bytes;
}
static_assert(first_byte(most) <= 2 * slot_bytes);
}  // namespace halo_row

}  // namespace vpu::wide
