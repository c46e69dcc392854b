#pragma once

#include <boost/icl/interval_set.hpp>

#include "sim/analysis/hazards/accesses.h"
#include "sim/analysis/hazards/hazard.h"

namespace vpu::checking {

using Interval = boost::icl::right_open_interval<Address>;
using ByteSet = boost::icl::interval_set<Address, std::less, Interval>;

/// The bytes in which two unordered copies of one buffer differ. A concatenation that is spilled half filled
/// has such bytes, and overwrites them once it is back. They make a race only if something uses them.
class ContestedBytes {
public:
    ContestedBytes(Hazard race, const Provenance::Pieces& pieces);

    /// Takes the later tasks in an order in which they can run, and gives false for one that uses the bytes.
    /// `dma` is null for the tasks of other engines.
    [[nodiscard]] bool follow(Platform platform, const DmaDescriptor* dma, std::span<const Access> accesses);

    [[nodiscard]] bool are_gone() const { return bytes_.empty(); }
    [[nodiscard]] const Hazard& race() const { return race_; }

private:
    [[nodiscard]] ByteSet part_in(const Access& access) const;

    Hazard race_;
    ByteSet bytes_;  ///< by flat address, with their copies
};

}  // namespace vpu::checking
