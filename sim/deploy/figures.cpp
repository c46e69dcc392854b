#include <algorithm>

#include "sim/deploy/deployment.h"

namespace vpu {

TimeSamples::TimeSamples(std::vector<Picoseconds> times) : sorted_(std::move(times)) {
    std::ranges::sort(sorted_);
}

double TimeSamples::mean_us() const {
    double sum = 0;
    for (const Picoseconds time : sorted_) sum += to_us(time);
    return sum / static_cast<double>(sorted_.size());
}

double TimeSamples::percentile_us(int percent) const {
    const auto rank = divide_up<std::size_t>(sorted_.size() * percent, 100);
    return to_us(sorted_.at(std::max<std::size_t>(rank, 1) - 1));
}

int find_bottleneck(const std::vector<Resource>& resources, std::vector<int> roots) {
    // A PE that waits for the firmware's core is as busy as that core, and the core is to blame.
    constexpr double nearly_as_busy = 0.9;
    const auto utilisation = [&](int resource) { return resources[resource].utilisation; };
    const auto with_all_beneath = [&](std::vector<int> all) {
        for (std::size_t i = 0; i < all.size(); ++i) {
            for (const int inner : resources[all[i]].waits_for) {
                if (std::ranges::count(all, inner) == 0) all.push_back(inner);
            }
        }
        return all;
    };
    int found = std::ranges::max(with_all_beneath(std::move(roots)), {}, utilisation);
    const double threshold = nearly_as_busy * utilisation(found);
    while (!resources[found].waits_for.empty()) {
        const int inner = std::ranges::max(with_all_beneath(resources[found].waits_for), {}, utilisation);
        if (utilisation(inner) <= threshold) break;
        found = inner;
    }
    return found;
}

}  // namespace vpu
