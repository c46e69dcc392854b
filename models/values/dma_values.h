#pragma once

#include "models/codec/codec.h"
#include "models/isa/dma_descriptor.h"
#include "models/values/memories.h"
#include "models/values/thread_pool.h"
#include "models/values/value_counts.h"

namespace vpu {

/// What a transfer writes to DDR, or to each tile of its destination. `record` is the descriptor as stored.
/// Only values that are converted are counted.
ValueCounts move_values(const DmaDescriptor& dma, Bytes record, const Memories& memories,
                        std::optional<WeightCodec> decompressor, ThreadPool* pool = nullptr);

/// What a transfer that decompresses makes of its source.
std::vector<std::uint8_t> expand_source(const DmaDescriptor& dma, Bytes record, Bytes source,
                                        Platform platform, std::optional<WeightCodec> decompressor);

}  // namespace vpu
