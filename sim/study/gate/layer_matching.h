#pragma once

#include <string>
#include <vector>

#include "sim/study/gate/measurement.h"

namespace vpu {

/// The layers of two measurements, regrouped so that equal names mean the same work.
struct MatchedLayers {
    std::string method;  ///< `name`, `dpu_tasks`, or `none`, which leaves no layers
    std::vector<MeasuredLayer> a, b;
    std::string note;  ///< what the reader must know about the match; may be empty
};

MatchedLayers match_layers(const Measurement& a, const Measurement& b);

}  // namespace vpu
