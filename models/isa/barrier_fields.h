#pragma once

#include "models/isa/barrier_mask.h"
#include "models/isa/field.h"

namespace vpu {

/// Where a descriptor keeps its masks. The 3720 has no high words.
struct BarrierFields {
    Field wait, post, wait_high{}, post_high{};

    [[nodiscard]] TaskBarriers read(Bytes record) const {
        return {{wait.wide(record), wait_high.wide(record)}, {post.wide(record), post_high.wide(record)}};
    }
};

}  // namespace vpu
