#pragma once

#include "models/support/units.h"

namespace vpu {

/// Under runtime management, descriptor i of a list sits in slot `i mod slots` of a ring in CMX.
struct Ring {
    Address base = 0;
    std::uint32_t slots = 0;
    std::uint32_t slot_bytes = 0;

    [[nodiscard]] constexpr Address slot(std::uint64_t index) const {
        return base + index % slots * slot_bytes;
    }
};

/// Where the rings begin in a tile of 4000 and later, after the SHAVEs' stacks.
constexpr std::uint32_t cmx_descriptors_offset = 0x3C00;

/// The DMA rings are those of the two ports on 3720, and later of one port's two channels.
struct Rings {
    Ring dma0, dma1, invariants, variants, ranges, invocations;
};

/// Those of the 3720, whose driver places them. A two-tile blob has half of them in the second tile.
constexpr Rings fixed_rings(int tiles) {
    const bool two = tiles > 1;
    return {.dma0 = {0x2E00'4400, 256, 128},
            .dma1 = {two ? 0x2E20'4400U : 0x2E00'4400U, 256, 128},
            .invariants = {0x2E00'C400, 32, 304},
            .variants = {two ? 0x2E20'C400U : 0x2E00'ED00U, 256, 64},
            .ranges = {0x2E00'EA00, 32, 24},
            .invocations = {two ? 0x2E21'0400U : 0x2E01'2D00U, 64, 64}};
}

}  // namespace vpu
