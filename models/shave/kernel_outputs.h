#pragma once

#include "models/timeline/events.h"

namespace vpu {

/// How many of the call's tensors, from the last, its kernel writes. The arguments do not say.
int output_count(const ShaveCall& call);

}  // namespace vpu
