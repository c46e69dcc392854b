#pragma once

#include "models/support/error.h"
#include "models/timeline/events.h"

namespace vpu {

/// Runs `read`, and adds the place to whatever it refuses.
template <typename Function>
auto naming_descriptor(const TaskEvent& task, Function&& read) {
    try {
        return read();
    } catch (const BadInput& error) {
        refuse("the descriptor at {:#x} on {} cannot run: {}", task.origin, name(task.engine), error.what());
    }
}

}  // namespace vpu
