#include "models/memory/ddr_image.h"

#include <algorithm>
#include <cstring>

#include "models/support/error.h"

namespace vpu {

Address DdrImage::place(std::string name, Bytes content) {
    return add({std::move(name), top_, content.size(), true}, content.data());
}

Address DdrImage::place_zeroed(std::string name, std::uint64_t size, bool is_coherent) {
    return add({std::move(name), top_, size, false, is_coherent}, nullptr);
}

void DdrImage::make_constant(Address base, Bytes content) {
    const Region& region = require(base, content.size(), "a constant");
    std::ranges::copy(content, own(region));
    regions_[&region - regions_.data()].constant = true;
}

Address DdrImage::add(Region region, const std::uint8_t* data) {
    constexpr Address page_bytes = 4096;
    if (top_ >= ddr_end || region.size > ddr_end - top_) {
        refuse("'{}' needs {} bytes, which do not fit the 38-bit DDR address space", region.name,
               region.size);
    }
    top_ = align_up(top_ + region.size, page_bytes) + page_bytes;
    storage_.push_back({data});
    return regions_.emplace_back(std::move(region)).base;
}

const DdrImage::Region* DdrImage::find(Address address, std::uint64_t size) const {
    const auto after =
        std::upper_bound(regions_.begin(), regions_.end(), address,
                         [](Address wanted, const Region& region) { return wanted < region.base; });
    if (after == regions_.begin()) return nullptr;
    const Region& region = *std::prev(after);
    return size <= region.size && address - region.base <= region.size - size ? &region : nullptr;
}

const DdrImage::Region& DdrImage::require(Address address, std::uint64_t size, std::string_view what) const {
    const Region* region = find(address, size);
    if (region == nullptr) refuse("{} at {:#x} ({} bytes) is outside memory", what, address, size);
    return *region;
}

std::uint8_t* DdrImage::own(const Region& region) const {
    Storage& storage = storage_[&region - regions_.data()];
    if (!storage.owned) {
        // calloc, because pages that nobody touches then cost nothing.
        storage.owned.reset(static_cast<std::uint8_t*>(std::calloc(region.size + 1, 1)));
        if (!storage.owned) refuse("there is no memory for the {} bytes of '{}'", region.size, region.name);
        if (storage.data != nullptr) std::memcpy(storage.owned.get(), storage.data, region.size);
        storage.data = storage.owned.get();
    }
    return storage.owned.get();
}

Bytes DdrImage::try_read(Address address, std::uint64_t size) const {
    const Region* region = find(address, size);
    if (region == nullptr) return {};
    const std::uint8_t* data = storage_[region - regions_.data()].data;
    return {(data != nullptr ? data : own(*region)) + (address - region->base), size};
}

Bytes DdrImage::read(Address address, std::uint64_t size, std::string_view what) const {
    require(address, size, what);
    return try_read(address, size);
}

std::span<std::uint8_t> DdrImage::write(Address address, std::uint64_t size, std::string_view what) {
    const Region& region = require(address, size, what);
    return {own(region) + (address - region.base), size};
}

}  // namespace vpu
