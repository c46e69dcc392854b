#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

const Pass fuse_permute_pass{"fuse-permute",
                             "Lets the DPU task before a transposition write its result transposed"};

bool fuse_permute(const Fusion& fusion) {
    return fusion.next.permutation != Permutation::zxy && fusion.absorb_copy();
}

}  // namespace vpu::compiler::lowering
