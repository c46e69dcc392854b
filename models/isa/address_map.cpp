#include "models/isa/address_map.h"

#include <array>

#include "models/isa/wide_layout.h"

namespace vpu {
namespace {

constexpr Address registers_base = 0x2000'0000;
constexpr Address registers_end = 0x3000'0000;

constexpr Address cmx_base_3720 = 0x2E00'0000;
constexpr Address both_tiles_3720 = 0xC0'0000;

constexpr Address cmx_base_4000 = 0x4000'0000;
constexpr int tile_mask_shift = 21;

}  // namespace

std::string_view name(Memory memory) {
    static constexpr std::array names{"nowhere", "DDR", "CMX", "registers"};
    return names.at(static_cast<std::size_t>(memory));
}

Location locate(Platform platform, Address address) {
    if (address >= ddr_end) {
        const auto tiles = static_cast<TileMask>(address >> wide::address_tiles_shift);
        const bool is_wide = address >> wide::address_tag_shift == wide::address_tag && tiles != 0;
        if (is_wide && platform != Platform::npu3720) return {Memory::cmx, tiles, address % cmx_window_bytes};
        return {Memory::none, 0, address};
    }
    if (address >= ddr_base) return {Memory::ddr, 0, address};

    const Address offset = address % real_cmx_window_bytes;
    if (platform == Platform::npu3720) {
        const Address window = address - offset - cmx_base_3720;
        if (window == 0) return {Memory::cmx, 0b01, offset};
        if (window == real_cmx_window_bytes) return {Memory::cmx, 0b10, offset};
        if ((window & ~Address{real_cmx_window_bytes}) == both_tiles_3720) return {Memory::cmx, 0b11, offset};
    } else {
        const Address tiles = (address - cmx_base_4000) >> tile_mask_shift;
        if (tiles > 0 && tiles < 1U << real_max_tiles)
            return {Memory::cmx, static_cast<TileMask>(tiles), offset};
    }
    const bool is_register = address >= registers_base && address < registers_end;
    return {is_register ? Memory::registers : Memory::none, 0, address};
}

Address cmx_address(Platform platform, int tile, std::uint32_t offset) {
    if (platform == Platform::npu3720) return cmx_base_3720 + Address{real_cmx_window_bytes} * tile + offset;
    if (tile >= real_max_tiles || offset >= real_cmx_window_bytes)
        return wide_cmx_address(mask_of_tile(tile), offset);
    return cmx_base_4000 | Address{1} << (tile_mask_shift + tile) | offset;
}

Address wide_cmx_address(TileMask tiles, std::uint32_t offset) {
    return wide::address_tag << wide::address_tag_shift | Address{tiles} << wide::address_tiles_shift |
           offset;
}

}  // namespace vpu
