#pragma once

#include "sim/device/worker/options.h"

namespace vpu::device {

struct Ending {
    int status = 0;  ///< the command's, as a shell gives it
    std::vector<std::string> remarks;
    bool has_failed = false;  ///< to write the reports
};

/// Runs the command with the virtual NPU in reach of it and of its children, and then takes the device down.
Ending run_with_device(const std::vector<std::string>& command, const DeviceOptions& options);

}  // namespace vpu::device
