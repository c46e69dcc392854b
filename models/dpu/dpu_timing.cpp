#include "models/dpu/dpu_timing.h"

namespace vpu {

DpuCost dpu_cost(const DpuWorkload& workload, const DpuParameters& dpu, const PpeParameters& ppe) {
    const int depth = workload.operation == DpuOperation::convolution ? workload.input.z : 1;
    const std::int64_t products =
        workload.output.volume() * workload.window.kernel_x * workload.window.kernel_y * depth;
    const double peak = dpu.int8_macs * 8.0 / bits(workload.input_type);
    const double multiply = static_cast<double>(products) * workload.weight_density / peak;
    const double post_process = static_cast<double>(workload.output.volume()) / ppe.elements_per_cycle;
    return {.cycles = std::max(multiply, post_process),
            .bound = multiply > post_process ? "MACs" : "PPE",
            .macs = has_weights(workload.operation) ? products : 0,
            .peak_macs_per_cycle = peak};
}

}  // namespace vpu
