#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "sim/analysis/data_flow.h"
#include "sim/analysis/layer.h"
#include "sim/input/blob/blob.h"

namespace vpu {

/// The model's layers, and the one that each step of the data flow works for.
struct Ownership {
    struct Owner {
        std::string name, type;
    };

    using Index = std::uint32_t;
    static constexpr Index nobody = std::numeric_limits<Index>::max();

    std::vector<Owner> owners;
    std::vector<Index> of_step;  ///< every computing step has one; a DMA only if the blob names it
};

/// Matches a profiled blob's names with its tasks, by position. Gives nothing if the DPU and SHAVE tasks
/// outnumber their names or, unless the run `stalled`, leave some over.
std::optional<Ownership> profiled_layers(const Blob& blob, const Timeline& timeline, const DataFlow& flow,
                                         bool stalled);

/// Finds the layers of a blob without names. The result depends on the blob alone, not on timing.
Ownership recovered_layers(const Blob& blob, const DataFlow& flow);

}  // namespace vpu
