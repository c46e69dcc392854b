#pragma once

#include "models/block/clock.h"
#include "models/block/power_parameters.h"

namespace vpu {

/// The chip's power management: it sleeps while nobody needs it, and raises the clocks as it sees work.
class Governor {
public:
    explicit Governor(const PowerParameters& parameters = {});

    /// The driver keeps the chip awake for as long as it has any request in flight.
    void keep_awake() { ++holders_; }
    void allow_sleep() { is_asleep_ |= --holders_ == 0; }

    /// Blocks until the chip is awake.
    void begin_job();
    void end_job();

    /// How many times longer a cycle is then than at full speed. All of the chip's clocks share one PLL.
    [[nodiscard]] double slowdown(Picoseconds time = now()) const {
        return ramps_ ? ramp_slowdown(time) : final_slowdown_;
    }
    [[nodiscard]] bool has_settled() const { return slowdown() == final_slowdown_; }

    /// The present length of what takes `duration` at full speed.
    [[nodiscard]] Picoseconds stretch(Picoseconds duration) const {
        const double factor = slowdown();
        return factor == 1 ? duration : rounded(static_cast<double>(duration) * factor);
    }

private:
    [[nodiscard]] double ramp_slowdown(Picoseconds time) const;

    PowerParameters parameters_;
    bool ramps_;
    double final_slowdown_;
    Picoseconds set_up_;  ///< that the next job has yet to wait for
    bool is_asleep_ = true;
    int holders_ = 0, jobs_ = 0;
    Picoseconds awake_at_ = 0;
    Picoseconds busy_since_ = 0, busy_before_ = 0;
};

}  // namespace vpu
