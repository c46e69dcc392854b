#include "sim/analysis/hazards/hazard.h"

#include <algorithm>
#include <array>

namespace vpu {

std::string_view name(HazardKind kind) {
    static constexpr std::array names{"broken-link",
                                      "barrier-table",
                                      "counter-overflow",
                                      "barrier-count",
                                      "barrier-reuse",
                                      "barrier-unprogrammed",
                                      "deadlock",
                                      "fifo-overflow",
                                      "enqueue-order",
                                      "descriptor-unfetched",
                                      "descriptor-overwritten",
                                      "out-of-bounds",
                                      "memory-race",
                                      "late-output"};
    return names.at(static_cast<std::size_t>(kind));
}

std::size_t Hazards::total() const {
    std::size_t sum = 0;
    for (const auto& [kind, count] : counts_) sum += count;
    return sum;
}

void Hazards::keep(Hazard hazard) {
    const auto place = std::ranges::upper_bound(kept_, hazard.kind, {}, &Hazard::kind);
    kept_.insert(place, std::move(hazard));
}

}  // namespace vpu
