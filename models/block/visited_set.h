#pragma once

#include <bitset>
#include <boost/container/flat_map.hpp>
#include <memory>

#include "models/support/error.h"
#include "models/support/units.h"

namespace vpu {

/// The descriptors that a walk along links has met. They lie close together, so they are kept by page.
class VisitedSet {
public:
    /// Refuses a descriptor that was added before.
    void add(Address origin) {
        std::unique_ptr<Page>& page = pages_[origin / page_bytes];
        if (!page) page = std::make_unique<Page>();
        auto is_visited = (*page)[origin % page_bytes / grain_bytes];
        if (is_visited) refuse("it is reached a second time, so its list loops");
        is_visited = true;
    }

    void clear() {
        for (auto& [number, page] : pages_) page->reset();
    }

private:
    static constexpr Address page_bytes = 1 << 20;
    static constexpr Address grain_bytes = 32;  ///< less than any descriptor
    using Page = std::bitset<page_bytes / grain_bytes>;

    boost::container::flat_map<Address, std::unique_ptr<Page>> pages_;
};

}  // namespace vpu
