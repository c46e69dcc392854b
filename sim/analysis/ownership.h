#pragma once

#include <limits>
#include <string>
#include <vector>

#include "sim/analysis/layer.h"

namespace vpu {

/// The model's layers, and the one that each step of the data flow works for.
struct Ownership {
    struct Owner {
        std::string name, type;
    };

    using Index = std::uint32_t;
    static constexpr Index nobody = std::numeric_limits<Index>::max();

    std::vector<Owner> owners;
    std::vector<Index> of_step;  ///< every computing step has one; a DMA only if the blob names it
};

}  // namespace vpu
