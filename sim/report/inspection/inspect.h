#pragma once

#include <string>

#include "sim/input/schedule.h"

namespace vpu {

/// Rises when a field is removed or changes its meaning.
constexpr int inspection_schema = 1;

/// Everything in the blob, with every task's decoded descriptor.
std::string inspection_json(const Blob& blob, const Schedule& schedule);

/// For a terminal. Without `all`, it shows the first few tasks of each queue.
std::string inspection_text(const Blob& blob, const Schedule& schedule, bool all);

}  // namespace vpu
