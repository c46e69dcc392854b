#include "models/shave_kernels/registry.h"

namespace vpu::kernels {

Family weight_tables() { return {}; }

}  // namespace vpu::kernels
