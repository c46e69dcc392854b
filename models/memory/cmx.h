#pragma once

#include <cstdlib>
#include <memory>
#include <vector>

#include "models/block/block.h"
#include "models/block/governor.h"
#include "models/isa/address_map.h"
#include "models/memory/bandwidth.h"
#include "models/memory/cmx_banks.h"
#include "models/memory/memory_parameters.h"
#include "models/memory/origin_map.h"

namespace vpu {

/// The scratchpads of a group of tiles. Descriptors are really copied in; of tensors and weights, a run for
/// timing keeps only where they came from.
class Cmx : public Block {
public:
    struct Descriptor {
        Bytes record;
        Address origin = 0;
    };

    Cmx(const sc_core::sc_module_name& name, const CmxParameters& parameters, double fabric_mhz,
        const Governor& governor, Platform platform, int tiles);

    /// Forgets what the inference before left behind.
    void reset();

    /// Refuses a range that these tiles do not have; `what` names it in the message.
    void check(const Location& at, std::uint64_t size, std::string_view what) const;

    /// When a DMA's access to each tile of the mask, issued now, will be complete.
    Picoseconds time_access(Access access, std::uint8_t tiles, std::uint64_t bytes);

    /// Blocks while a tile's DPU or SHAVE works for `duration`, and then for what it lost to the other
    /// engines' use of the banks. Returns that loss.
    Picoseconds work(int tile, Picoseconds duration, const CmxUse& use);

    /// A copy of DDR's `content` at `origin` has arrived.
    void store(const Location& at, Bytes content, Address origin);

    /// The range is being overwritten.
    void invalidate(const Location& at, std::uint64_t size);

    /// A descriptor that was never fetched, or is being replaced, is a fault of the schedule.
    [[nodiscard]] Descriptor descriptor(Address address, std::size_t size) const;
    void check_unchanged(Address address, Address origin, std::size_t size) const;

    [[nodiscard]] const OriginMap& origins(int tile) const { return tiles_.at(tile).origins; }

private:
    struct Tile {
        Bandwidth read_port, write_port;
        std::unique_ptr<std::uint8_t, decltype(&std::free)> bytes;
        OriginMap origins;
        CmxBanks banks;
    };

    template <typename Visitor>
    void for_each_tile(std::uint8_t mask, Visitor&& visit) {
        for (; mask != 0; mask &= mask - 1) visit(tiles_.at(std::countr_zero(mask)));
    }

    [[nodiscard]] double bank_time_ps(double bytes) const {
        return bytes * bank_ps_per_byte_ * governor_.slowdown();
    }

    const Governor& governor_;
    double bank_ps_per_byte_, conflict_cycles_;
    Platform platform_;
    std::uint64_t size_bytes_;
    std::vector<Tile> tiles_;
};

}  // namespace vpu
