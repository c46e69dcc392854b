#pragma once

#include <span>
#include <string>

#include "sim/analysis/step.h"

namespace vpu {

/// An operation in words, as the hardware runs it: channels are padded, and some tensors are reshaped.
struct Description {
    std::string type;  ///< `conv`
    std::string text;  ///< `conv 3x3/2 64->128 @28x28`
    Xyz shape;         ///< of the whole output; zero if only its pieces are known
};

/// Describes the operation that was cut into `steps`. `source` is the shape of what it reads, or zero.
Description describe_operation(const DataFlow& flow, std::span<const StepIndex> steps, Xyz source);

}  // namespace vpu
