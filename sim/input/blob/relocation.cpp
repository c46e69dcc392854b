#include "sim/input/blob/relocation.h"

#include <array>
#include <cstring>
#include <limits>

#include "models/isa/address_map.h"
#include "models/support/error.h"

namespace vpu {
namespace {

/// A name ends in the bits of its field. `local` is an offset into a tile's CMX, `untiled` an address
/// without its mask of tiles, and `by` gives the unit in bytes.
enum class RelocationType : std::uint32_t {
    set_64 = 0,
    or_64 = 1,
    ring_slot_40 = 2,
    shift_64 = 3,
    set_32 = 4,
    ring_slot_32 = 5,
    add_32 = 6,
    multicast_base_32 = 7,
    multicast_base_minus_32 = 8,
    multicast_offset_28 = 9,
    multicast_enable_4 = 10,
    local_21 = 11,
    add_local_32 = 12,
    local_32 = 13,
    local_by_32_low_16 = 14,
    local_by_16_21 = 15,
    untiled_by_32_32 = 16,
    or_untiled_32 = 17,
    or_untiled_64 = 18,
    local_by_32_high_16 = 19,
    local_by_32_split_16 = 20,
    or_untiled_upper_half_16 = 21,
    or_untiled_lower_half_16 = 22,
    or_by_16_high_27 = 23,
    local_by_4_19 = 24,
    dynamic_input_strides = 25,
    dynamic_output_strides = 26,
    add_16 = 1011,
    multiply_64 = 1012,
    multiply_difference_64 = 1013,
};

/// On 3720, the bits by which a CMX address selects several tiles.
constexpr std::uint64_t multicast_bits = 0xC0'0000;

/// The distance to each further tile that such an address selects, in units of 16 bytes.
std::uint64_t multicast_offset(std::uint64_t address, std::uint64_t which) {
    if (which > 2) refuse("corrupt: a relocation asks for multicast offset {} of 3", which);
    constexpr std::array<std::array<std::uint64_t, 3>, 4> tiles_away{
        {{0, 0, 0}, {1, 0, 0}, {1, 2, 0}, {1, 2, 3}}};
    return tiles_away.at((address & multicast_bits) >> 22).at(which) * real_cmx_window_bytes / 16;
}

/// The address in the first of those tiles.
std::uint64_t multicast_base(std::uint64_t address) {
    constexpr std::array<std::uint64_t, 4> first_mib{0, 2, 1, 0};
    return (address & ~multicast_bits) | first_mib.at((address & multicast_bits) >> 22) << 20;
}

template <typename Word, typename Formula>
void patch(std::span<std::uint8_t> section, std::uint64_t offset, Formula formula) {
    if (offset > section.size() || sizeof(Word) > section.size() - offset) {
        refuse("corrupt: a relocation writes past the end");
    }
    Word word = 0;
    std::memcpy(&word, &section[offset], sizeof word);
    word = static_cast<Word>(formula(std::uint64_t{word}));
    std::memcpy(&section[offset], &word, sizeof word);
}

std::uint64_t pointer_32(std::uint64_t address) {
    if (address > std::numeric_limits<std::uint32_t>::max()) {
        refuse("address {:#x} does not fit a 32-bit pointer", address);
    }
    return address;
}

}  // namespace

void apply_relocation(std::span<std::uint8_t> section, std::uint64_t offset, std::uint32_t type,
                      Symbol symbol, std::uint64_t addend) {
    using enum RelocationType;
    using U16 = std::uint16_t;
    using U32 = std::uint32_t;
    using U64 = std::uint64_t;

    const U64 target = symbol.value + addend;
    // A ring's symbol has the slot count as its size; the field holds a task's index.
    const auto slot = [&](U64 index) { return symbol.value + addend * (index & (symbol.size - 1)); };
    constexpr U64 low_40 = (U64{1} << 40) - 1;
    const U64 local = target % real_cmx_window_bytes;
    const U64 untiled = static_cast<U32>(target) & ~U32{0x07E0'0000};
    const auto set_bits = [&](U32 mask, U64 bits) {
        patch<U32>(section, offset, [&](U64 old) { return (old & ~mask) | bits; });
    };

    switch (RelocationType{type}) {
        case set_64: return patch<U64>(section, offset, [&](U64) { return target; });
        case or_64: return patch<U64>(section, offset, [&](U64 old) { return old | target; });
        case ring_slot_40:
            return patch<U64>(section, offset, [&](U64 old) { return old | (slot(old & low_40) & low_40); });
        case shift_64:
            if (symbol.value >= 64) refuse("corrupt: a relocation shifts by {} bits", symbol.value);
            return patch<U64>(section, offset, [&](U64 old) { return old << symbol.value; });
        case set_32: return patch<U32>(section, offset, [&](U64) { return pointer_32(target); });
        case ring_slot_32: return patch<U32>(section, offset, [&](U64 old) { return pointer_32(slot(old)); });
        case add_32: return patch<U32>(section, offset, [&](U64 old) { return old + pointer_32(target); });
        case multicast_base_32:
            return patch<U32>(section, offset, [&](U64) { return multicast_base(pointer_32(target)); });
        case multicast_base_minus_32:
            return patch<U32>(section, offset,
                              [&](U64 old) { return multicast_base(pointer_32(target)) - old; });
        case multicast_offset_28:
            return patch<U32>(section, offset,
                              [&](U64 old) { return old % 16 | multicast_offset(target, old >> 4) << 4; });
        case multicast_enable_4:
            return patch<U32>(section, offset, [&](U64 old) {
                return old / 16 * 16 | U64{multicast_offset(target, old % 16) != 0};
            });
        case local_21: return set_bits(0x001F'FFFF, local);
        case add_local_32: return patch<U32>(section, offset, [&](U64 old) { return old + local; });
        case local_32: return set_bits(0xFFFF'FFFF, local);
        case local_by_32_low_16: return set_bits(0x0000'FFFF, local >> 5);
        case local_by_16_21: return set_bits(0x001F'FFFF, local >> 4);
        case untiled_by_32_32: return set_bits(0xFFFF'FFFF, untiled >> 5);
        case or_untiled_32: return set_bits(0, untiled);
        case or_untiled_64: return patch<U64>(section, offset, [&](U64 old) { return old | untiled; });
        case local_by_32_high_16: return set_bits(0xFFFF'0000, local >> 5 << 16);
        case local_by_32_split_16: return set_bits(0xFFFE'4000, local >> 6 << 17 | (local >> 5 & 1) << 14);
        case or_untiled_upper_half_16:
            return patch<U16>(section, offset, [&](U64 old) { return old | untiled >> 16; });
        case or_untiled_lower_half_16:
            return patch<U16>(section, offset, [&](U64 old) { return old | untiled; });
        case or_by_16_high_27:
            return patch<U64>(section, offset,
                              [&](U64 old) { return old | (target & 0x7F1F'FFFF) >> 4 << 37; });
        case local_by_4_19: return set_bits(0x0007'FFFF, local >> 2);
        case add_16: return patch<U16>(section, offset, [&](U64 old) { return old + target; });
        case multiply_64: return patch<U64>(section, offset, [&](U64 old) { return old * symbol.value; });
        case multiply_difference_64:
            return patch<U64>(section, offset, [&](U64 old) { return old * (addend - symbol.value); });
        case dynamic_input_strides:
        case dynamic_output_strides: refuse("dynamic strides (relocation type {}) are not supported", type);
    }
    refuse("relocation type {} is not supported", type);
}

}  // namespace vpu
