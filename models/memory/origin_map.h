#pragma once

#include <boost/container/flat_map.hpp>
#include <optional>

#include "models/support/units.h"

namespace vpu {

/// Remembers which DDR range each range of a tile is a copy of.
class OriginMap {
public:
    void assign(Address offset, std::uint64_t size, Address origin);
    void forget(Address offset, std::uint64_t size);
    void clear() { copies_.clear(); }

    /// The copy that holds a byte: where the byte came from, and how many from there on came with it.
    struct Origin {
        Address address = 0;
        std::uint64_t size = 0;
    };
    [[nodiscard]] std::optional<Origin> find(Address offset) const;

private:
    struct Copy {
        Address end = 0;
        Address origin = 0;
    };

    boost::container::flat_map<Address, Copy> copies_;
};

}  // namespace vpu
