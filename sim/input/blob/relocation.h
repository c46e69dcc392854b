#pragma once

#include "models/support/units.h"

namespace vpu {

struct Symbol {
    std::uint64_t value = 0;
    std::uint64_t size = 0;
};

/// Patches the field at `offset`. Several types read the old value, so each is applied only once.
/// Refuses an unknown type, a field outside the section and an address that its field cannot hold.
void apply_relocation(std::span<std::uint8_t> section, std::uint64_t offset, std::uint32_t type,
                      Symbol symbol, std::uint64_t addend);

}  // namespace vpu
