#include "models/memory/origin_map.h"

#include <algorithm>
#include <boost/container/static_vector.hpp>

namespace vpu {

std::size_t OriginMap::place_of(Address offset) const {
    std::size_t& hint = hints_.at(offset / hint_bytes % hints_.size());
    if (hint >= ranges_.size() || offset < ranges_[hint].begin || offset >= ranges_[hint].end)
        hint = std::ranges::upper_bound(ranges_, offset, {}, &Range::end) - ranges_.begin();
    return hint;
}

void OriginMap::replace(const Range& range) {
    if (range.begin == range.end) return;
    const auto first = ranges_.begin() + static_cast<std::ptrdiff_t>(place_of(range.begin));
    const auto last =
        std::find_if(first, ranges_.end(), [&](const Range& old) { return old.end >= range.end; });

    boost::container::static_vector<Range, 3> pieces;
    if (first->begin < range.begin) pieces.push_back({first->begin, range.begin, first->shift});
    pieces.push_back(range);
    if (last->end > range.end) pieces.push_back({range.end, last->end, last->shift});

    const auto reused = std::min(last + 1 - first, std::ssize(pieces));
    const auto rest = ranges_.erase(std::copy_n(pieces.begin(), reused, first), last + 1);
    ranges_.insert(rest, pieces.begin() + reused, pieces.end());
}

std::optional<OriginMap::Origin> OriginMap::find(Address offset) const {
    const Range& range = ranges_[place_of(offset)];
    if (range.shift == unknown) return std::nullopt;
    return Origin{offset + range.shift, range.end - offset};
}

}  // namespace vpu
