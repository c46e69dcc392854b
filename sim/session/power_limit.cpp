#include "sim/session/power_limit.h"

#include "sim/io/workers.h"
#include "sim/session/session.h"

namespace vpu {
namespace {

/// They leave a ceiling within 0.1% of the full clocks of the highest that keeps the limit.
constexpr int halvings = 10;

/// The bisection of one chip's clocks. Below the lowest voltage, slower clocks only leak for longer, which
/// can raise a mean with idle time. So that voltage's clock is the first cut.
struct CeilingSearch {
    NpuParameters* chip = nullptr;
    double limit_w = 0;
    double too_high = 0, within = 0;               ///< shares of the full clocks
    std::pair<double, double> least{HUGE_VAL, 0};  ///< watts, and at which share

    [[nodiscard]] bool has_ended() const { return within == too_high; }

    void take(double power_w) {
        if (has_ended()) return;
        double& share = chip->power.clock_share;
        least = std::min(least, {power_w, share});
        (limit_w == 0 || power_w <= limit_w ? within : too_high) = share;
        const double at_lowest_voltage = chip->voltage.points.front().clock_mhz / chip->dpu.clock_mhz;
        const bool is_open = within < at_lowest_voltage && at_lowest_voltage < too_high;
        share = is_open ? at_lowest_voltage : std::midpoint(within, too_high);
    }
};

std::vector<CeilingSearch> begin_searches(Workload& workload) {
    std::vector<CeilingSearch> searches;
    const auto begin = [&](NpuParameters& chip) {
        chip.power.clock_share = chip.power.final_share();
        searches.push_back({&chip, std::exchange(chip.power.limit_w, 0), chip.power.clock_share});
    };
    if (!workload.scenario) {
        begin(workload.chip);
    } else {
        for (Scenario::Device& device : workload.scenario->devices) begin(device.chip);
    }
    return searches;
}

/// Of each chip. A run that stalls draws nothing, so that it is left to report that itself.
std::vector<double> draws_w(const Workload& workload, const RunOptions& options) {
    const Result result =
        simulate({.workload = workload, .options = options, .analyses = false, .measures_cpu = false});
    std::vector<double> draws(workload.devices().size());
    for (std::size_t chip = 0; chip < draws.size() && result.stall.empty(); ++chip)
        draws[chip] = result.deployment ? result.deployment->devices[chip].power_w : result.power_w();
    return draws;
}

}  // namespace

bool has_power_limit(const Workload& workload) {
    const auto is_limited = [](const Scenario::Device& device) { return device.chip.power.limit_w > 0; };
    return workload.scenario ? std::ranges::any_of(workload.scenario->devices, is_limited)
                             : workload.chip.power.limit_w > 0;
}

std::vector<std::string> settle_power_limits(Workload& workload, const RunOptions& options) {
    std::vector<CeilingSearch> searches = begin_searches(workload);
    for (int step = 0; step <= halvings && !std::ranges::all_of(searches, &CeilingSearch::has_ended);
         ++step) {
        const std::vector<double> draws = in_worker([&] { return draws_w(workload, options); });
        for (std::size_t chip = 0; chip < searches.size(); ++chip) searches[chip].take(draws[chip]);
    }
    std::vector<std::string> notices;
    for (const CeilingSearch& search : searches) {
        NpuParameters& chip = *search.chip;
        if (search.within == 0)
            refuse("power.limit_w is {:g}, and {} draws {:.3g} W at the least, at {:.0f} MHz", search.limit_w,
                   chip.name, search.least.first, chip.dpu.clock_mhz * search.least.second);
        chip.power.clock_share = search.within;
        if (!search.has_ended())
            notices.push_back(fmt::format("The power limit of {:g} W holds {} at {:.0f} of its {:g} MHz.",
                                          search.limit_w, chip.name, chip.dpu.clock_mhz * search.within,
                                          chip.dpu.clock_mhz));
    }
    return notices;
}

}  // namespace vpu
