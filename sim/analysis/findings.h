#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/analysis/layer.h"

namespace vpu {

/// A loss of time, and what to do about it.
struct Finding {
    std::string kind;                   ///< stable, for scripts: `weights`, `spills`, ...
    std::string title;                  ///< `Waiting for weights`
    std::string advice;                 ///< what to try
    Picoseconds time = 0;               ///< as read off the critical path
    std::optional<Picoseconds> saving;  ///< of end-to-end latency, from simulating again without the cost
    std::vector<LayerIndex> layers;     ///< where most of it is lost, largest first
};

}  // namespace vpu
