#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

// With none of these, the DMA that crosses between DDR and CMX does it, an element at a time.
const Pass input_layout_in_dpu_pass{"input-layout-in-dpu",
                                    "Turns planar inputs into pixels with the DPU's output permutation"};
const Pass input_layout_on_shave_pass{"input-layout-on-shave",
                                      "Turns planar inputs into pixels on the SHAVEs instead", false};
const Pass input_layout_in_cmx_pass{
    "input-layout-in-cmx",
    "Turns planar inputs into pixels with a DMA of its own instead, so that the port is moved in rows",
    false};

Turner input_turner(const Builder& builder) {
    if (builder.runs(input_layout_on_shave_pass)) return Turner::shave;
    if (builder.runs(input_layout_in_cmx_pass)) return Turner::dma_within_cmx;
    return builder.runs(input_layout_in_dpu_pass) ? Turner::dpu : Turner::dma;
}

}  // namespace vpu::compiler::lowering
