#pragma once

#include "models/fabric/fabric.h"

// What a transfer does to the memories and registers, apart from taking time.

namespace vpu {

/// Refuses a transfer that reaches or links outside memory.
void check_addresses(const DmaDescriptor& dma, Fabric& fabric);

/// How much work the transfer is to simulate.
std::uint64_t accesses_of(const DmaDescriptor& dma);

/// From its start, whatever the destination held is gone.
void begin_transfer(const DmaDescriptor& dma, Fabric& fabric);

/// Blocks if the task writes to a full work FIFO.
void complete_transfer(const TaskEvent& task, Fabric& fabric);

}  // namespace vpu
