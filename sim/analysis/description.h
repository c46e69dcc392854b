#pragma once

#include <span>
#include <string>

#include "sim/analysis/data_flow.h"

namespace vpu {

/// An operation in words, as the hardware runs it: channels are padded, and some tensors are reshaped.
struct Description {
    std::string type;  ///< `conv`
    std::string text;  ///< `conv 3x3/2 64->128 @28x28`
    Xyz shape;         ///< of the whole output; zero if only its pieces are known
};

/// Shapes that help to put an operation's pieces together. Each is zero if it is not known.
struct ShapeHints {
    Xyz source;   ///< what the operation reads
    Xyz picture;  ///< the network's input
};

/// Describes the operation that was cut into `steps`.
Description describe_operation(const DataFlow& flow, std::span<const StepIndex> steps,
                               const ShapeHints& hints);

}  // namespace vpu
