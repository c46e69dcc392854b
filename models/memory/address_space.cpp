#include "models/memory/address_space.h"

#include "models/support/error.h"

namespace vpu {

Bytes AddressSpace::read(Address address, std::uint64_t size, std::string_view what) const {
    const Bytes bytes = try_read(address, size);
    if (bytes.size() != size) refuse("{} at {:#x} ({} bytes) is outside memory", what, address, size);
    return bytes;
}

}  // namespace vpu
