#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

const Pass fuse_quantise_pass{"fuse-quantise", "Quantises in the PPE of the DPU task before the quantiser"};

bool fuse_quantise(const Fusion& fusion) {
    return fusion.output.type == DataType::u8 && fusion.next.permutation == Permutation::zxy &&
           fusion.absorb_copy();
}

}  // namespace vpu::compiler::lowering
