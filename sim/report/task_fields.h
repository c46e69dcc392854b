#pragma once

#include "models/timeline/events.h"
#include "sim/report/document.h"

namespace vpu {

/// A task's decoded descriptor. What is off or at its default is left out.
Document task_fields(const TaskEvent& task);

}  // namespace vpu
