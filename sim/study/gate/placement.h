#pragma once

#include <string>
#include <vector>

#include "sim/study/gate/measurement.h"

namespace vpu {

/// Nodes that run on the CPU now, and did not before.
struct MovedToCpu {
    std::size_t count = 0;
    std::vector<std::string> names;  ///< a baseline that only counted its nodes cannot tell them all

    /// As in `2 nodes moved to the CPU (conv1, relu)`.
    [[nodiscard]] std::string text() const;
};

/// A node that is new to the model counts too, unless one of its type has left the model from the CPU.
MovedToCpu moved_to_cpu(const Measurement& before, const Measurement& now);

}  // namespace vpu
