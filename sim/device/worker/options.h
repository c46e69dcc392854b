#pragma once

#include "models/npu/npu_parameters.h"

namespace vpu::device {

struct DeviceOptions {
    NpuParameters chip;
    bool is_timing_only = false;
    std::string report_folder;  ///< or none
};

}  // namespace vpu::device
