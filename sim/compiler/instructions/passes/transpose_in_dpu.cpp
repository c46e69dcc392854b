#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

const Pass transpose_in_dpu_pass{
    "transpose-in-dpu", "Transposes between layers with the DPU's output permutation instead of the DMA"};

Turner inner_turner(const Builder& builder) {
    return builder.runs(transpose_in_dpu_pass) ? Turner::dpu : Turner::dma;
}

}  // namespace vpu::compiler::lowering
