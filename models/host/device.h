#pragma once

#include "models/timeline/events.h"

namespace vpu {

/// A group of tiles, as the job scheduler sees it.
class Device {
public:
    virtual ~Device() = default;

    /// Blocks while the inference at `entry` runs, and fills in the device's part of its event.
    virtual void infer(Address entry, InferenceEvent& inference) = 0;
};

}  // namespace vpu
