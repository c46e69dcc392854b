#include "models/memory/cmx.h"

#include <cstring>

#include "models/support/error.h"

namespace vpu {

Cmx::Cmx(const sc_core::sc_module_name& name, const CmxParameters& parameters, double fabric_mhz,
         const Governor& governor, Platform platform, int tiles)
    : Block(name),
      governor_(governor),
      bank_ps_per_byte_(1e6 / (parameters.bank_bytes_per_cycle * fabric_mhz)),
      conflict_cycles_(parameters.conflict_cycles),
      platform_(platform),
      size_bytes_(std::uint64_t{1024} * parameters.size_kib) {
    const Bandwidth port(parameters.dma_bytes_per_cycle * fabric_mhz / 1e3);
    for (int tile = 0; tile < tiles; ++tile) {
        // calloc, because pages that nobody touches then cost nothing.
        tiles_.push_back({port, port, {static_cast<std::uint8_t*>(std::calloc(size_bytes_, 1)), &std::free}});
        if (!tiles_.back().bytes) throw std::bad_alloc();
    }
}

void Cmx::reset() {
    for (Tile& tile : tiles_) tile.origins.clear();
}

void Cmx::check(const Location& at, std::uint64_t size, std::string_view what) const {
    if (at.memory != Memory::cmx) refuse("{} at {:#x} is outside CMX", what, at.offset);
    if (at.tiles >> tiles_.size() != 0) {
        refuse("{} is in tile {}, outside the blob's {} tiles", what, std::bit_width(at.tiles) - 1,
               tiles_.size());
    }
    if (at.offset > size_bytes_ || size > size_bytes_ - at.offset) {
        refuse("{} at offset {:#x} ({} bytes) is outside the {} KiB of CMX", what, at.offset, size,
               size_bytes_ / 1024);
    }
}

Picoseconds Cmx::time_access(Access access, Picoseconds time, TileMask tiles, std::uint64_t bytes) {
    const double slowdown = governor_.slowdown(time);
    const double bank_time_ps = static_cast<double>(bytes) * bank_ps_per_byte_ * slowdown;
    Picoseconds done = 0;
    for_each_tile(tiles, [&](Tile& tile) {
        Bandwidth& port = access == Access::read ? tile.read_port : tile.write_port;
        const double conflicts = 1 + conflict_cycles_ * std::min(tile.banks.load(), 1.0);
        done = std::max(done, port.reserve(time, bytes, slowdown * conflicts));
        tile.banks.take_for(bank_time_ps);
    });
    return done;
}

Picoseconds Cmx::work(int tile, Picoseconds duration, const CmxUse& use) {
    if (duration <= 0) return 0;
    CmxBanks& banks = tiles_.at(tile).banks;
    const auto duration_ps = static_cast<double>(duration);
    const double load = std::min(use.bytes * bank_ps_per_byte_ * governor_.slowdown() / duration_ps, 1.0);
    const double taken_before_ps = banks.taken_ps();
    banks.add_load(load);
    sleep_for(duration);
    banks.add_load(-load);

    const double others_ps =
        std::clamp(banks.taken_ps() - taken_before_ps - load * duration_ps, 0.0, duration_ps);
    const Picoseconds lost = rounded(conflict_cycles_ * use.time_share * others_ps);
    sleep_for(lost);
    return lost;
}

void Cmx::store(const Location& at, Bytes content, Address origin) {
    VPU_LOG("cmx", SC_FULL, "offset {:#x} of tiles {:#b} gets {} bytes from {:#x}", at.offset, at.tiles,
            content.size(), origin);
    for_each_tile(at.tiles, [&](Tile& tile) {
        tile.origins.assign(at.offset, content.size(), origin);
        if (at.offset < cmx_workspace_offset(platform_))
            std::memcpy(tile.bytes.get() + at.offset, content.data(), content.size());
    });
}

void Cmx::invalidate(const Location& at, std::uint64_t size) {
    for_each_tile(at.tiles, [&](Tile& tile) { tile.origins.forget(at.offset, size); });
}

Cmx::Descriptor Cmx::descriptor(Address address, std::size_t size) const {
    const Location at = locate(platform_, address);
    check(at, size, "a descriptor");
    const Tile& tile = tiles_[at.first_tile()];
    const auto origin = tile.origins.find(at.offset);
    if (!origin || origin->size < size || at.offset >= cmx_workspace_offset(platform_)) {
        throw ScheduleFault(
            fmt::format("the descriptor at offset {:#x} of tile {} is read before it has been fetched",
                        at.offset, at.first_tile()));
    }
    return {{tile.bytes.get() + at.offset, size}, origin->address};
}

void Cmx::check_unchanged(Address address, Address origin, std::size_t size) const {
    const Location at = locate(platform_, address);
    const auto present = tiles_[at.first_tile()].origins.find(at.offset);
    if (!present || present->address != origin || present->size < size) {
        throw ScheduleFault(
            fmt::format("descriptor {:#x}, at offset {:#x} of tile {}, is overwritten while its task runs",
                        origin, at.offset, at.first_tile()));
    }
}

}  // namespace vpu
