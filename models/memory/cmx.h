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

/// CMX, as the engines see it.
struct CmxIf : virtual sc_core::sc_interface {
    struct Descriptor {
        Bytes record;
        Address origin = 0;
    };

    /// When a DMA's access to each tile of the mask, issued at `time`, will be complete.
    virtual Picoseconds time_access(Access access, Picoseconds time, TileMask tiles, std::uint64_t bytes) = 0;

    /// Blocks while a tile's DPU or SHAVE works for `duration`, and then for what it lost to the other
    /// engines' use of the banks. Returns that loss.
    virtual Picoseconds work(int tile, Picoseconds duration, const CmxUse& use) = 0;

    /// Forgets what the inference before left behind.
    virtual void reset() = 0;

    /// Refuses a range that these tiles do not have; `what` names it in the message.
    virtual void check(const Location& at, std::uint64_t size, std::string_view what) const = 0;

    /// A copy of DDR's `content` at `origin` has arrived.
    virtual void store(const Location& at, Bytes content, Address origin) = 0;

    /// The range is being overwritten.
    virtual void invalidate(const Location& at, std::uint64_t size) = 0;

    /// A descriptor that was never fetched, or is being replaced, is a fault of the schedule.
    [[nodiscard]] virtual Descriptor descriptor(Address address, std::size_t size) const = 0;
    virtual void check_unchanged(Address address, Address origin, std::size_t size) const = 0;

    [[nodiscard]] virtual const OriginMap& origins(int tile) const = 0;
};

/// The scratchpads of a group of tiles. Descriptors are really copied in; of tensors and weights, a run for
/// timing keeps only where they came from.
class Cmx : public Block, public CmxIf {
public:
    Cmx(const sc_core::sc_module_name& name, const CmxParameters& parameters, double fabric_mhz,
        const Governor& governor, Platform platform, int tiles);

    Picoseconds time_access(Access access, Picoseconds time, TileMask tiles, std::uint64_t bytes) override;
    Picoseconds work(int tile, Picoseconds duration, const CmxUse& use) override;
    void reset() override;
    void check(const Location& at, std::uint64_t size, std::string_view what) const override;
    void store(const Location& at, Bytes content, Address origin) override;
    void invalidate(const Location& at, std::uint64_t size) override;
    [[nodiscard]] Descriptor descriptor(Address address, std::size_t size) const override;
    void check_unchanged(Address address, Address origin, std::size_t size) const override;
    [[nodiscard]] const OriginMap& origins(int tile) const override { return tiles_.at(tile).origins; }

private:
    struct Tile {
        Bandwidth read_port, write_port;
        std::unique_ptr<std::uint8_t, decltype(&std::free)> bytes;
        OriginMap origins;
        CmxBanks banks;
    };

    template <typename Visitor>
    void for_each_tile(TileMask mask, Visitor&& visit) {
        for_each_tile_in(mask, [&](int tile) { visit(tiles_.at(tile)); });
    }

    const Governor& governor_;
    double bank_ps_per_byte_, conflict_cycles_;
    Platform platform_;
    std::uint64_t size_bytes_;
    std::vector<Tile> tiles_;
};

}  // namespace vpu
