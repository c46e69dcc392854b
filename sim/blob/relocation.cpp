#include "sim/blob/relocation.h"

#include <cstring>
#include <limits>

#include "models/support/error.h"

namespace vpu {
namespace {

enum class RelocationType : std::uint32_t {
    set_64 = 0,
    or_64 = 1,
    ring_slot_40 = 2,
    shift_64 = 3,
    set_32 = 4,
    ring_slot_32 = 5,
    add_32 = 6,
    multicast_base_32 = 7,
    dynamic_input_strides = 25,
    dynamic_output_strides = 26,
    add_16 = 1011,
    multiply_64 = 1012,
    multiply_difference_64 = 1013,
};

/// On 3720, the bits by which a CMX address selects several tiles.
constexpr std::uint64_t multicast_bits = 0xC0'0000;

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
            return patch<U32>(section, offset, [&](U64) { return pointer_32(target) & ~multicast_bits; });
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
