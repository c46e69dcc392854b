#pragma once

#include <bit>
#include <string_view>

#include "models/isa/platform.h"
#include "models/support/units.h"

namespace vpu {

enum class Memory : std::uint8_t { none, ddr, cmx, registers };

std::string_view name(Memory memory);

constexpr Address ddr_base = 0x8000'0000;
constexpr Address ddr_end = Address{1} << 38;

/// Whatever its capacity, a tile's CMX has a window of this size among real addresses, and among wide ones.
constexpr std::uint32_t real_cmx_window_bytes = 0x20'0000, cmx_window_bytes = 0x100'0000;

template <typename Visit>
void for_each_tile_in(TileMask tiles, Visit visit) {
    for (unsigned left = tiles; left != 0; left &= left - 1) visit(std::countr_zero(left));
}

constexpr TileMask mask_of_tile(int tile) { return static_cast<TileMask>(1U << tile); }

/// What an address points at.
struct Location {
    Memory memory = Memory::none;
    TileMask tiles = 0;  ///< CMX only: a bit per tile; a write with several bits is a multicast
    Address offset = 0;  ///< inside a tile for CMX, otherwise the address itself

    [[nodiscard]] int first_tile() const { return std::countr_zero(tiles); }
};

Location locate(Platform platform, Address address);
/// A wide address only if no real one names that place.
Address cmx_address(Platform platform, int tile, std::uint32_t offset);
Address wide_cmx_address(TileMask tiles, std::uint32_t offset);

/// Descriptors lie at the start of a tile, so their addresses end alike in every form.
constexpr Address descriptor_offset(Address pointer) { return pointer % real_cmx_window_bytes; }

/// Where a work FIFO's entry or a link points: to any tile on the 3720, later into the reader's own.
inline Address descriptor_address(Platform platform, int tile, Address pointer) {
    return platform == Platform::npu3720 ? pointer : cmx_address(platform, tile, descriptor_offset(pointer));
}

/// Below this CMX offset lie stacks and descriptors; tensors start here.
constexpr std::uint32_t cmx_workspace_offset(Platform platform) {
    return platform == Platform::npu3720 ? 0x14000 : 0x18000;
}

/// The FIFO registers that DMAs write under full workload management.
namespace registers {
constexpr Address dpu_fifo = 0x2F00'0000;
constexpr Address shave_fifo = 0x2F00'C000;
constexpr Address barrier_fifo = 0x2F01'0000;
constexpr Address stride = 32;
/// A work FIFO entry is a CMX offset shifted right by this much.
constexpr int pointer_shift = 5;
}  // namespace registers

}  // namespace vpu
