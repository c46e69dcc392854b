#pragma once

#include "models/npu/npu_parameters.h"

namespace vpu::device {

struct DeviceOptions {
    NpuParameters chip;
    bool is_timing_only = false;
    std::string report_folder;  ///< or none
    std::string call_folder;    ///< if there is one, calls are only logged
};

}  // namespace vpu::device
