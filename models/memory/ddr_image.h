#pragma once

#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "models/isa/address_map.h"

namespace vpu {

/// The contents of DDR: regions placed one after another, with an unmapped page between neighbours.
/// A region borrows its bytes, or stays unallocated, until somebody asks to write it.
class DdrImage {
public:
    struct Region {
        std::string name;
        Address base = 0;
        std::uint64_t size = 0;
        bool constant = false;  ///< has content from the blob, as opposed to scratch or a caller's buffer
        /// A caller's buffer. The driver maps a blob's own memory so that the CPU does not cache it.
        bool is_coherent = false;
    };

    /// `content` must outlive the image.
    Address place(std::string name, Bytes content);
    Address place_zeroed(std::string name, std::uint64_t size, bool is_coherent = false);

    /// Gives the region at `base` a copy of `content`, as if the blob had held it.
    void make_constant(Address base, Bytes content);

    /// The region that holds all of the range, or null.
    [[nodiscard]] const Region* find(Address address, std::uint64_t size) const;

    /// Empty unless one region holds all of the range.
    [[nodiscard]] Bytes try_read(Address address, std::uint64_t size) const;

    /// These two refuse a range that no region holds; `what` names it in the message.
    [[nodiscard]] Bytes read(Address address, std::uint64_t size, std::string_view what) const;
    std::span<std::uint8_t> write(Address address, std::uint64_t size, std::string_view what);

    [[nodiscard]] const std::vector<Region>& regions() const { return regions_; }

private:
    struct Storage {
        const std::uint8_t* data = nullptr;
        std::unique_ptr<std::uint8_t, decltype(&std::free)> owned{nullptr, &std::free};
    };

    Address add(Region region, const std::uint8_t* data);
    const Region& require(Address address, std::uint64_t size, std::string_view what) const;
    std::uint8_t* own(const Region& region) const;

    std::vector<Region> regions_;
    mutable std::vector<Storage> storage_;
    Address top_ = ddr_base;
};

}  // namespace vpu
