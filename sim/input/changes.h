#pragma once

#include "models/npu/npu_parameters.h"

namespace vpu {

/// The overrides, each `KEY=VALUE`, that make this chip of its platform's stock one. They name no file, so
/// they can be stored or sent.
std::vector<std::string> changes_from_stock(NpuParameters chip);

}  // namespace vpu
