#include "models/memory/origin_map.h"

namespace vpu {

void OriginMap::assign(Address offset, std::uint64_t size, Address origin) {
    if (size == 0) return;
    forget(offset, size);
    copies_[offset] = {offset + size, origin};
}

void OriginMap::forget(Address offset, std::uint64_t size) {
    if (size == 0) return;
    const Address end = offset + size;
    if (const auto rest = find(end)) copies_[end] = {end + rest->size, rest->address};
    const auto after = copies_.erase(copies_.lower_bound(offset), copies_.lower_bound(end));
    if (after != copies_.begin()) {
        Address& previous_end = std::prev(after)->second.end;
        previous_end = std::min(previous_end, offset);
    }
}

std::optional<OriginMap::Origin> OriginMap::find(Address offset) const {
    const auto after = copies_.upper_bound(offset);
    if (after == copies_.begin()) return std::nullopt;
    const auto& [start, copy] = *std::prev(after);
    if (offset >= copy.end) return std::nullopt;
    return Origin{copy.origin + (offset - start), copy.end - offset};
}

}  // namespace vpu
