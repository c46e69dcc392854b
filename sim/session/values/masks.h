#pragma once

#include <unordered_set>

#include "sim/analysis/run_result.h"
#include "sim/session/values/computation.h"

namespace vpu {

/// Where a value below fp16's range is an attention mask, and so loses nothing: all that it reaches is a
/// softmax, which gives it no weight in fp32 either.
struct Masks {
    std::unordered_set<Address> tasks;  ///< by origin
    std::vector<bool> inputs;
};

/// Finds none if some row of a softmax had no ordinary score to outweigh its masked ones.
Masks find_masks(const Blob& blob, const Timeline& timeline, const Computation& computation,
                 std::span<const std::string> mask_outputs);

}  // namespace vpu
