#pragma once

#include "sim/input/compiled_model.h"
#include "sim/session/result.h"

namespace vpu {

/// A sign that an NPU part did not compute what its model does, for the range of its numbers.
struct Suspicion {
    std::string sign;         ///< empty if there is none
    bool is_certain = false;  ///< values were lost, whether or not that reached an output
};

Suspicion suspicion_of(const Part& part, const std::vector<Tensor>& inputs, const BlobResult& run);

}  // namespace vpu
