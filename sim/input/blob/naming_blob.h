#pragma once

#include "models/support/error.h"
#include "sim/input/blob/blob.h"

namespace vpu {

/// Puts the blob's path before whatever `work` refuses.
template <typename Function>
void naming_blob(const Blob& blob, Function&& work) {
    try {
        work();
    } catch (const BadInput& error) {
        refuse_at(blob.path, error);
    }
}

}  // namespace vpu
