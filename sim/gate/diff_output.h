#pragma once

#include <string>

#include "sim/gate/comparison.h"

namespace vpu {

struct DiffSide {
    std::string path;
    Measurement measurement;
};

/// Without `all`, shows only the layers that changed most.
std::string diff_text(const DiffSide& a, const DiffSide& b, const Comparison& comparison, bool all);
std::string diff_json(const DiffSide& a, const DiffSide& b, const Comparison& comparison);

}  // namespace vpu
