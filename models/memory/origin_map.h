#pragma once

#include <array>
#include <optional>
#include <vector>

#include "models/support/units.h"

namespace vpu {

/// Remembers which DDR range each range of a tile is a copy of.
class OriginMap {
public:
    void assign(Address offset, std::uint64_t size, Address origin) {
        replace({offset, offset + size, origin - offset});
    }
    void forget(Address offset, std::uint64_t size) { replace({offset, offset + size}); }
    void clear() { ranges_.assign(1, {}); }

    /// The copy that holds a byte: where the byte came from, and how many from there on came with it.
    struct Origin {
        Address address = 0;
        std::uint64_t size = 0;
    };
    [[nodiscard]] std::optional<Origin> find(Address offset) const;

private:
    static constexpr Address unknown = Address{1} << 63;
    static constexpr Address hint_bytes = 4096;

    struct Range {
        Address begin = 0, end = UINT64_MAX;
        Address shift = unknown;  ///< from an offset to its origin
    };

    [[nodiscard]] std::size_t place_of(Address offset) const;
    void replace(const Range& range);

    std::vector<Range> ranges_{Range{}};           ///< in order, and without gaps
    mutable std::array<std::size_t, 32> hints_{};  ///< where nearby offsets were last found
};

}  // namespace vpu
