#pragma once

#include <bitset>
#include <unordered_map>

#include "models/support/error.h"
#include "models/support/units.h"

namespace vpu {

/// The descriptors that a walk along links has met. They lie close together, so they are kept by page.
class VisitedSet {
public:
    /// Refuses a descriptor that was added before.
    void add(Address origin) {
        auto is_visited = pages_[origin / page_bytes][origin % page_bytes / grain_bytes];
        if (is_visited) refuse("it is reached a second time, so its list loops");
        is_visited = true;
    }

    void clear() {
        for (auto& [number, page] : pages_) page.reset();
    }

private:
    static constexpr Address page_bytes = 1 << 16;
    static constexpr Address grain_bytes = 32;  ///< less than any descriptor

    std::unordered_map<Address, std::bitset<page_bytes / grain_bytes>> pages_;
};

}  // namespace vpu
