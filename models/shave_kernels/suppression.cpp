#include "models/shave_kernels/registry.h"

namespace vpu::kernels {

Family suppression() { return {}; }

}  // namespace vpu::kernels
