#include "models/dpu/dpu_workload.h"

namespace vpu {

DpuWorkload workload_of(const DpuInvariant& invariant, const DpuVariant& variant, double weight_density,
                        double input_density) {
    return {.operation = invariant.operation,
            .input = variant.input.size,
            .output = variant.output.size,
            .window = invariant.window,
            .padding = variant.padding,
            .mode = variant.mode,
            .input_type = invariant.input_type,
            .output_type = invariant.output_type,
            .weight_bits = invariant.weight_bits,
            .permutation = invariant.permutation,
            .weight_density = weight_density,
            .input_density = input_density,
            .output_copies = 1.0 + invariant.casts};
}

}  // namespace vpu
