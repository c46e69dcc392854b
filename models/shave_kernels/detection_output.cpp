#include "models/shave_kernels/registry.h"

namespace vpu::kernels {

Family detection_output() { return {}; }

}  // namespace vpu::kernels
