#include "models/shave_kernels/registry.h"

namespace vpu::kernels {

Family colour() { return {}; }

}  // namespace vpu::kernels
