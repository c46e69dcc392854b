#pragma once

#include "models/isa/dma_descriptor.h"
#include "models/values/memories.h"
#include "models/values/value_counts.h"

namespace vpu {

/// What a transfer writes to DDR, or to each tile of its destination. `record` is the descriptor as stored.
/// Only values that are converted are counted.
ValueCounts move_values(const DmaDescriptor& dma, Bytes record, const Memories& memories);

}  // namespace vpu
