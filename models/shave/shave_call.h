#pragma once

#include "models/timeline/events.h"

namespace vpu {

/// Follows an invocation to its arguments and its kernel's code, and identifies the kernel.
ShaveCall read_call(Platform platform, const ShaveInvocation& invocation, Bytes range, const DdrReader& read);

}  // namespace vpu
