#pragma once

#include <vector>

#include "models/timeline/events.h"

namespace vpu {

/// A stretch of the critical path: from the start of a task to the start of the one that it released.
struct PathSegment {
    std::size_t task = 0;  ///< an index into `Timeline::tasks`
    Picoseconds start = 0, end = 0;
};

/// When the device finished or, after a stall, when its last task ended.
Picoseconds device_end_of(const Timeline& timeline);

/// In order of time, and without gaps from the device's start to `device_end_of`. Empty if no task ended.
std::vector<PathSegment> critical_path(const Timeline& timeline);

}  // namespace vpu
