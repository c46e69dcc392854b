#pragma once

#include "models/fabric/fabric.h"

// What a transfer does to the memories and registers, apart from taking time.

namespace vpu {

DmaRole role_of(Platform platform, const DmaDescriptor& dma);

/// Refuses a transfer that reaches outside memory, or writes a register that is not modelled.
void check_addresses(const DmaWork& work, const Fabric& fabric);

/// From its start, whatever the destination held is gone.
void begin_transfer(const DmaDescriptor& dma, const Fabric& fabric);

/// Blocks if the task writes to a full work FIFO.
void complete_transfer(const TaskEvent& task, const Fabric& fabric);

}  // namespace vpu
