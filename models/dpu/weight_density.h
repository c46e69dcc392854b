#pragma once

#include <map>
#include <optional>

#include "models/fabric/fabric.h"

namespace vpu {

/// Counts the bits of a variant's sparsity map. A run for timing moves no weights, so the table and the map
/// are read through CMX, from the DDR ranges that they were copied from.
class WeightDensity {
public:
    WeightDensity(Fabric& fabric, int tile) : fabric_(fabric), tile_(tile) {}

    /// Empty if the map is no constant of the blob, as when weights arrive as an input or are compressed.
    std::optional<double> of(const DpuInvariant& invariant, const DpuVariant& variant);

private:
    template <typename Visitor>
    bool read_through(std::uint32_t offset, std::uint32_t size, int swizzle_key, Visitor&& visit) const;

    Fabric& fabric_;
    int tile_;
    std::map<std::pair<Address, std::uint32_t>, std::uint64_t> set_bits_;  ///< by the map's place and size
};

}  // namespace vpu
