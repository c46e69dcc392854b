#pragma once

#include <string>

#include "sim/report/report.h"

namespace vpu {

/// A value change dump of the reported inference, in picoseconds from its start on the device.
std::string to_vcd(const Report& report);

}  // namespace vpu
