#include "models/shave_kernels/registry.h"

namespace vpu::kernels {

Family decoders() { return {}; }

}  // namespace vpu::kernels
