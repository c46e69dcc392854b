#include "models/shave_kernels/registry.h"

namespace vpu::kernels {

Family shapes() { return {}; }

}  // namespace vpu::kernels
