#include "models/shave_kernels/registry.h"

namespace vpu::kernels {

Family products() { return {}; }

}  // namespace vpu::kernels
