#include "models/shave_kernels/registry.h"

namespace vpu::kernels {

Family embedding() { return {}; }

}  // namespace vpu::kernels
