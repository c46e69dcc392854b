#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "models/support/parameters.h"

namespace vpu {

inline constexpr std::array<std::string_view, 3> paces{"sustained", "cold", "occasional"};
inline constexpr std::array<std::string_view, 3> power_modes{"default", "turbo", "efficient"};

/// How the chip sets its clocks, and what it costs that it saves power while it has no work.
struct PowerParameters {
    std::string pace = "sustained";
    double wake_us = 0;
    double first_run_us = 0;
    double idle_clock_share = 1;
    double ramp_delay_ms = 0;
    double ramp_ms = 0;
    std::string mode = "default";
    double clock_share = 1;
    double limit_w = 0;

    /// The clocks at the first job and after the ramp, over the full ones.
    [[nodiscard]] double first_share() const {
        return pace == "sustained" || mode == "turbo" ? final_share()
                                                      : std::min(idle_clock_share, clock_share);
    }
    [[nodiscard]] double final_share() const {
        return std::min(mode == "efficient" ? idle_clock_share : 1, clock_share);
    }

    /// How many times longer a cycle is than at full speed, after this much work from a cold start.
    [[nodiscard]] double slowdown_after(double busy_ms) const {
        const double rising_ms = busy_ms - ramp_delay_ms;
        if (rising_ms >= ramp_ms) return 1 / final_share();
        return 1 / std::min(std::lerp(first_share(), 1.0, rising_ms > 0 ? rising_ms / ramp_ms : 0),
                            final_share());
    }

    void describe(ParameterTable& table) {
        table.add_choice("pace", pace, paces,
                         "the clocks are up (sustained), or ramp from the first job (cold) or from every "
                         "job that finds the chip asleep (occasional)");
        table.add("wake_us", wake_us, 0, 1e7, "waking the chip, which sleeps while no request is in flight");
        table.add("first_run_us", first_run_us, 0, 1e7, "further set-up before the first job of a cold run");
        table.add("idle_clock_share", idle_clock_share, 0.01, 1,
                  "the clocks after a pause, over the full ones");
        table.add("ramp_delay_ms", ramp_delay_ms, 0, 1e5, "busy time before the clocks begin to rise");
        table.add("ramp_ms", ramp_ms, 0, 1e5, "further busy time until they are at full speed");
        table.add_choice(
            "mode", mode, power_modes,
            "the clocks follow the pace (default), are full at once (turbo), or stay at idle (efficient)");
        table.add("clock_share", clock_share, 0.01, 1, "a ceiling on all the clocks, over the full ones");
        table.add("limit_w", limit_w, 0, 1e6,
                  "that ceiling is lowered until power_w is no more than this; 0 for none");
    }
};

}  // namespace vpu
