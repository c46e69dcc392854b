#pragma once

#include "models/block/block.h"
#include "models/timeline/events.h"

namespace vpu {

/// A blob that is resident in DDR.
struct Program {
    Address entry = 0;
    int space = 0;  ///< its address space
    int tiles = 0;  ///< that it was compiled for; 0 is all of the group's
};

/// A group of tiles, as the job scheduler sees it.
struct Device : virtual sc_core::sc_interface {
    /// Blocks while the program runs, and fills in the device's part of its event.
    virtual void infer(const Program& program, InferenceEvent& inference) = 0;
};

}  // namespace vpu
