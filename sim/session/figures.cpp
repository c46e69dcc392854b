#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sim/session/deployment.h"

namespace vpu {
namespace {

/// Its utilisation is the share of the requests that were taken on.
Resource demand_of(const Scenario& scenario, const Deployment& deployment,
                   std::span<const std::size_t> models) {
    std::set<std::string_view> limits;
    double arrived = 0;
    double dropped = 0;
    for (const std::size_t model : models) {
        const bool is_closed = scenario.models[model].arrivals.kind == ArrivalPlan::Kind::closed;
        limits.insert(is_closed ? "the number of requests in flight" : "the arrivals");
        arrived += static_cast<double>(deployment.models[model].arrived);
        dropped += static_cast<double>(deployment.models[model].dropped);
    }
    return {fmt::format("{}", fmt::join(limits, " and ")), "demand", 1 - dropped / std::max(arrived, 1.0)};
}

}  // namespace

double TimeSamples::mean_us() const {
    double sum = 0;
    for (const Picoseconds time : sorted) sum += to_us(time);
    return sum / static_cast<double>(sorted.size());
}

double TimeSamples::percentile_us(int percent) const {
    const auto rank = divide_up<std::size_t>(sorted.size() * percent, 100);
    return to_us(sorted.at(std::max<std::size_t>(rank, 1) - 1));
}

Bottleneck find_bottleneck(const Scenario& scenario, const Deployment& deployment,
                           std::span<const std::size_t> models) {
    // From here on, random arrivals wait twice as long as they are served.
    constexpr double saturated = 0.8;
    // A PE that waits for the firmware's core is as busy as that core, and the core is to blame.
    constexpr double nearly_as_busy = 0.9;
    const std::vector<Resource>& resources = deployment.resources;
    const auto utilisation = [&](int resource) { return resources[resource].utilisation; };
    const auto with_all_beneath = [&](std::vector<int> all) {
        for (std::size_t i = 0; i < all.size(); ++i) {
            for (const int inner : resources[all[i]].waits_for) {
                if (std::ranges::count(all, inner) == 0) all.push_back(inner);
            }
        }
        return all;
    };
    std::vector<int> stages;
    bool is_overloaded = false;
    for (const std::size_t model : models) {
        for (const StageFigures& stage : deployment.models[model].stages) stages.push_back(stage.resource);
        is_overloaded |= deployment.models[model].is_overloaded();
    }
    int found = std::ranges::max(with_all_beneath(std::move(stages)), {}, utilisation);
    const bool sets_rate = is_overloaded || utilisation(found) >= saturated;
    const double threshold = nearly_as_busy * utilisation(found);
    while (!resources[found].waits_for.empty()) {
        const int inner = std::ranges::max(with_all_beneath(resources[found].waits_for), {}, utilisation);
        if (utilisation(inner) <= threshold) break;
        found = inner;
    }
    return {found, sets_rate ? std::nullopt : std::optional(demand_of(scenario, deployment, models))};
}

}  // namespace vpu
