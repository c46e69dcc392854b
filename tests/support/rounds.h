#pragma once

namespace vpu {

/// How many of a property test's cases to run. The sanitizers make each many times slower.
constexpr unsigned rounds(unsigned all) { return VPU_SIM_SANITIZED ? all / 5 : all; }

}  // namespace vpu
