#pragma once

#include "sim/device/worker/options.h"
#include "sim/io/channel.h"

namespace vpu::device {

/// Serves the drivers that connect, until a message comes on `launcher`. Gives what to tell the user then.
std::vector<std::string> serve_drivers(const Descriptor& listener, const Channel& launcher,
                                       const DeviceOptions& options);

}  // namespace vpu::device
