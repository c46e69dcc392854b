#pragma once

#include <nlohmann/json.hpp>

#include "models/timeline/events.h"

namespace vpu {

/// A task's decoded descriptor. What is off or at its default is left out.
nlohmann::ordered_json task_fields(const TaskEvent& task);

}  // namespace vpu
