#include "models/shave_kernels/registry.h"

namespace vpu::kernels {

Family attention() { return {}; }

}  // namespace vpu::kernels
