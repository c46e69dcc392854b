#pragma once

#include <optional>

#include "models/timeline/events.h"

namespace vpu {

/// Moves and computes the bytes of the tasks that the engines run. A run for timing alone has none.
class Datapath {
public:
    virtual ~Datapath() = default;

    /// The task has just started: it reads its operands as they are now, and writes its results.
    virtual void execute(const TaskEvent& task) = 0;

    /// The share of a DPU variant's sparse input that is set; empty until it has been computed.
    [[nodiscard]] virtual std::optional<double> input_density(const TaskEvent& task) const = 0;

    /// A SHAVE task's call with the real sizes of its dynamic tensors; null until it has been computed.
    [[nodiscard]] virtual const ShaveCall* sized_call(const TaskEvent& task) const = 0;
};

}  // namespace vpu
