#pragma once

#include "models/isa/address_map.h"
#include "models/support/parameters.h"

namespace vpu {

struct DdrParameters {
    double bandwidth_gb_s = 0;
    double npu_share = 0;
    double read_latency_ns = 0;
    double snoop_us_per_mb = 0;

    void describe(ParameterTable& table) {
        table.add("bandwidth_gb_s", bandwidth_gb_s, 0.01, 1e6,
                  "peak rate of the memory, reads and writes together");
        table.add("npu_share", npu_share, 0.001, 1,
                  "part of that rate which the NPU can draw in one direction");
        table.add("read_latency_ns", read_latency_ns, 0, 1e6, "from a read request to its data");
        table.add("snoop_us_per_mb", snoop_us_per_mb, 0, 1e6,
                  "what reading a caller's tensors takes longer, since the CPU may have cached them");
    }
};

struct CmxParameters {
    int size_kib = 0;
    double dma_bytes_per_cycle = 0;
    double bank_bytes_per_cycle = 1;
    double conflict_cycles = 0;

    void describe(ParameterTable& table) {
        table.add("size_kib", size_kib, 128, cmx_window_bytes >> 10,
                  "capacity of one tile, descriptors and stacks included");
        table.add("dma_bytes_per_cycle", dma_bytes_per_cycle, 0.01, 1e6,
                  "rate at which all DMAs together read, and write, one tile, per fabric cycle");
        table.add("bank_bytes_per_cycle", bank_bytes_per_cycle, 1, 1e6,
                  "what all banks of a tile together deliver per fabric cycle");
        table.add("conflict_cycles", conflict_cycles, 0, 1e3,
                  "what an access loses when another engine is using its bank");
    }
};

}  // namespace vpu
