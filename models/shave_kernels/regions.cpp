#include "models/shave_kernels/registry.h"

namespace vpu::kernels {

Family regions() { return {}; }

}  // namespace vpu::kernels
