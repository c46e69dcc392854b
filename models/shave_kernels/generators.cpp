#include "models/shave_kernels/registry.h"

namespace vpu::kernels {

Family generators() { return {}; }

}  // namespace vpu::kernels
