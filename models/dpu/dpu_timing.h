#pragma once

#include "models/dpu/dpu_parameters.h"
#include "models/dpu/dpu_workload.h"
#include "models/ppe/ppe_parameters.h"

namespace vpu {

struct DpuCost {
    double cycles = 0;        ///< from the variant's start to its last write, when it runs alone
    double drain_cycles = 0;  ///< the last of those, in which the next variant may already run
    std::string_view bound;   ///< the bottleneck; points to a literal
    std::int64_t macs = 0;    ///< of the dense operation; 0 without weights
    double peak_macs_per_cycle = 0;
    double cmx_cycles = 0;  ///< of `cycles`, those in which its ports to CMX are in use
};

DpuCost dpu_cost(const DpuWorkload& workload, const DpuParameters& dpu, const PpeParameters& ppe);

}  // namespace vpu
