#pragma once

#include "sim/device/worker/model.h"

namespace vpu::device {

/// Some inferences of one blob.
struct Tenant {
    SharedBytes content;
    Picoseconds alone_on_tiles = 0;
    int inferences = 0;
};

/// How many times longer each holds its tiles while all run side by side, and so share the DMA engines, DDR
/// and the firmware's core. This simulates, so it needs a process of its own.
std::vector<double> slowdowns_side_by_side(const std::vector<Tenant>& tenants, NpuParameters chip);

}  // namespace vpu::device
