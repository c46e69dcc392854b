#pragma once

#include <vector>

#include "sim/analysis/data_flow.h"

namespace vpu {

using GroupIndex = std::uint32_t;
constexpr GroupIndex no_group = std::numeric_limits<GroupIndex>::max();

/// The computing steps that the compiler cut from one operation.
struct Grouping {
    /// Ordered by depth and then by place in the blob, as are the steps of each.
    std::vector<std::vector<StepIndex>> groups;
    std::vector<GroupIndex> of_step;  ///< `no_group` for a DMA
    std::vector<GroupIndex>
        sole_reader;  ///< of each group's result; `no_group` if it has several, or is an output
};

/// Steps belong together if they do the same thing at the same depth of the data flow, and either run side
/// by side on several tiles or feed the same operand of the same operation. That holds however the operation
/// was tiled, and in whatever order its pieces run.
Grouping group_steps(const DataFlow& flow);

}  // namespace vpu
