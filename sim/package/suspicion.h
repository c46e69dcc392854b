#pragma once

#include "sim/package/package.h"
#include "sim/session/values/tensor_run.h"

namespace vpu {

/// A sign that an NPU part did not compute what its model does, for the range of its numbers.
struct Suspicion {
    std::string sign;         ///< empty if there is none
    bool is_certain = false;  ///< values were lost, whether or not that reached an output
};

Suspicion suspicion_of(const PackagePart& part, const std::vector<Tensor>& inputs, const TensorRun& run);

}  // namespace vpu
