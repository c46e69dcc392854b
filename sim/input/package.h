#pragma once

#include "sim/input/compiled_model.h"

namespace vpu {

/// A model that is split between the NPU and the CPU. Opens no other file. Every refusal starts with the
/// path.
CompiledModel read_package(const SharedBytes& file, const std::string& path);

}  // namespace vpu
