#include "models/shave_kernels/registry.h"

namespace vpu::kernels {

Family rearrange() { return {}; }

}  // namespace vpu::kernels
