#pragma once

#include <utility>

#include "models/isa/address_map.h"
#include "models/isa/shave_descriptor.h"
#include "models/memory/ddr_port.h"
#include "models/support/error.h"

namespace vpu {

/// DDR as one group of tiles sees it. Every blob is linked for the same addresses, so each resident one has a
/// space of its own: space n starts at `n * ddr_end` beyond the port. Translation takes no time.
class AddressSpace : public Block, public virtual sc_core::sc_interface {
public:
    sc_core::sc_port<DdrPort> port{"port"};

    explicit AddressSpace(const sc_core::sc_module_name& name) : Block(name) {}

    void switch_to(int space) {
        const Address base = ddr_end * space;
        if (std::exchange(base_, base) != base) ++switches_;
    }

    /// What was cached under another count is stale.
    [[nodiscard]] std::uint64_t switches() const { return switches_; }

    /// Unlike the address itself, this differs between spaces.
    [[nodiscard]] Address physical(Address address) const { return base_ + address; }

    /// When an access that is issued at `time` will be complete.
    [[nodiscard]] Picoseconds time_access(Access access, Picoseconds time, Address address,
                                          std::uint32_t bytes) {
        return port->time_access(access, time, physical(address), bytes);
    }

    /// Empty unless all of the range is memory.
    [[nodiscard]] Bytes try_read(Address address, std::uint64_t size) {
        return address < ddr_end ? port->try_read(physical(address), size) : Bytes();
    }

    /// Refuses a range that is not memory; `what` names it in the message.
    Bytes read(Address address, std::uint64_t size, std::string_view what) {
        const Bytes bytes = try_read(address, size);
        if (bytes.size() != size) refuse("{} at {:#x} ({} bytes) is outside memory", what, address, size);
        return bytes;
    }

    [[nodiscard]] DdrReader reader() {
        return [this](Address address, std::size_t size) { return try_read(address, size); };
    }

private:
    Address base_ = 0;
    std::uint64_t switches_ = 0;
};

}  // namespace vpu
