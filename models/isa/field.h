#pragma once

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>

#include "models/support/units.h"

namespace vpu {

static_assert(std::endian::native == std::endian::little, "descriptors are read as little-endian words");

/// A run of bits in a descriptor. The default is a field that a generation lacks; it reads as zero.
struct Field {
    std::uint16_t byte = 0;
    std::uint8_t bit = 0;
    std::uint8_t width = 0;

    [[nodiscard]] std::uint64_t wide(Bytes record) const {
        assert(byte + divide_up(bit + width, 8) <= std::ssize(record));
        std::uint64_t word = 0;
        if (byte + sizeof word <= record.size()) {
            std::memcpy(&word, &record[byte], sizeof word);
        } else {
            for (std::size_t at = record.size(); at-- > byte;) word = word << 8 | record[at];
        }
        return word >> bit & mask();
    }

    [[nodiscard]] std::uint32_t word(Bytes record) const { return static_cast<std::uint32_t>(wide(record)); }
    [[nodiscard]] int operator()(Bytes record) const { return static_cast<int>(word(record)); }
    [[nodiscard]] bool flag(Bytes record) const { return wide(record) != 0; }

    [[nodiscard]] int signed_value(Bytes record) const {
        return width == 0 ? 0 : static_cast<int>(word(record) << (32 - width)) >> (32 - width);
    }

    void write(std::span<std::uint8_t> record, std::uint64_t value) const {
        const std::size_t size = std::min(sizeof value, record.size() - byte);
        std::uint64_t word = 0;
        std::memcpy(&word, &record[byte], size);
        word = (word & ~(mask() << bit)) | (value & mask()) << bit;
        std::memcpy(&record[byte], &word, size);
    }

    [[nodiscard]] constexpr std::uint64_t mask() const { return width == 64 ? ~0ULL : (1ULL << width) - 1; }
};

}  // namespace vpu
