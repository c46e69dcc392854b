#pragma once

#include "sim/compiler/driver/driver.h"

namespace vpu::compiler {

/// Compiles and simulates the model as chosen, and then with each pass switched the other way, in worker
/// processes. The result is a table of device latencies.
std::string ablate(const Source& source, const Target& target, const PassChoice& passes);

}  // namespace vpu::compiler
