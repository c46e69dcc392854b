#pragma once

#include <variant>
#include <vector>

#include "models/isa/dma_descriptor.h"
#include "models/isa/inference.h"

namespace vpu {

/// A word that a DMA writes to a FIFO register under full workload management.
struct FifoWrite {
    std::variant<Address, BarrierCounts> value;  ///< the CMX offset of a list, or the next use of a barrier
    int unit = 0;                                ///< tile or physical barrier
    EngineKind reader = EngineKind::dpu;         ///< of a list
    int lane = 0;
};

/// What a transfer to registers writes, without padding. Refuses a register that is not modelled.
std::vector<FifoWrite> fifo_writes(const DmaDescriptor& dma, const DdrReader& read);

}  // namespace vpu
