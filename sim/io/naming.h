#pragma once

#include "models/support/error.h"

namespace vpu {

/// Gives what `work` returns, and puts the place before whatever it refuses.
auto naming(std::string_view place, const auto& work) {
    try {
        return work();
    } catch (const BadInput& error) {
        refuse_at(place, error);
    }
}

}  // namespace vpu
