#include "models/shave_kernels/registry.h"

namespace vpu::kernels {

Family fourier() { return {}; }

}  // namespace vpu::kernels
