#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

const Pass fuse_activations_pass{"fuse-activations",
                                 "Applies ReLU, PReLU and clamps in the PPE of the DPU task before them"};

bool fuse_activations(const Fusion& fusion) {
    return fusion.output.type == DataType::f16 && fusion.next.permutation == Permutation::zxy &&
           fusion.absorb_copy();
}

}  // namespace vpu::compiler::lowering
