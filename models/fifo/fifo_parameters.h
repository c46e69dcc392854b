#pragma once

#include "models/support/parameters.h"

namespace vpu {

struct FifoParameters {
    int dma_depth = 0;
    int dpu_depth = 0;
    int shave_depth = 0;

    void describe(ParameterTable& table) {
        table.add("dma_depth", dma_depth, 1, 65536, "list heads that wait for one DMA link agent");
        table.add("dpu_depth", dpu_depth, 1, 65536, "pointers in a DPU's work FIFO");
        table.add("shave_depth", shave_depth, 1, 65536, "pointers in a SHAVE work FIFO");
    }
};

}  // namespace vpu
