#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

// With none of these, the DMA that crosses between DDR and CMX does it, an element at a time.
const Pass output_layout_in_dpu_pass{"output-layout-in-dpu",
                                     "Turns pixels into planar outputs with the DPU's output permutation"};
const Pass output_layout_on_shave_pass{"output-layout-on-shave",
                                       "Turns pixels into planar outputs on the SHAVEs instead", false};
const Pass output_layout_in_cmx_pass{
    "output-layout-in-cmx",
    "Turns pixels into planar outputs with a DMA of its own instead, so that the port is moved in rows",
    false};

Turner output_turner(const Builder& builder) {
    if (builder.runs(output_layout_on_shave_pass)) return Turner::shave;
    if (builder.runs(output_layout_in_cmx_pass)) return Turner::dma_within_cmx;
    return builder.runs(output_layout_in_dpu_pass) ? Turner::dpu : Turner::dma;
}

}  // namespace vpu::compiler::lowering
