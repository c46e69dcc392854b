#pragma once

#include "sim/analysis/power_model.h"
#include "sim/session/deployment.h"

namespace vpu {

/// What one device spends in a scenario's measured period, at work and asleep.
class EnergyMeter {
public:
    EnergyMeter(const NpuParameters& chip, const Period& measured)
        : model_(chip), asleep_w_(chip.energy.asleep_w), measured_(measured) {}

    [[nodiscard]] const PowerModel& model() const { return model_; }

    void add(const TaskEvent& task) {
        slowdown_ = task.slowdown;
        const Picoseconds within = measured_.overlap(task.start, task.end);
        if (within > 0) spent_.add(model_.of(task), to_us(within) / to_us(task.end - task.start));
    }

    void add_held_tiles(int tiles, Picoseconds start, Picoseconds end) {
        spent_.add(model_.of_tiles(tiles, measured_.overlap(start, end), slowdown_));
    }

    /// The device is awake while it has any job, started or not.
    void count_jobs(int change, Picoseconds time) {
        const Picoseconds passed = measured_.overlap(std::exchange(counted_until_, time), time);
        if (std::exchange(jobs_, jobs_ + change) == 0) return;
        awake_ += passed;
        at_full_speed_us_ += to_us(passed) / slowdown_;
        spent_.add(model_.of_shared_blocks(passed, slowdown_));
    }

    [[nodiscard]] DeviceFigures figures() const {
        const double period_us = to_us(measured_.length()), awake = measured_.share(awake_);
        return {
            .dpu_clock_mhz = model_.dpu_clock_mhz(awake_ > 0 ? to_us(awake_) / at_full_speed_us_ : slowdown_),
            .awake = awake,
            .power_w = spent_.on_rail_uj() / period_us + asleep_w_ * (1 - awake),
            .ddr_power_w = spent_.parts_uj[Energy::ddr] / period_us};
    }

private:
    PowerModel model_;
    double asleep_w_;
    Period measured_;
    Energy spent_;
    double slowdown_ = 1;          ///< of the latest task
    double at_full_speed_us_ = 0;  ///< what the cycles of `awake_` would have taken
    int jobs_ = 0;
    Picoseconds counted_until_ = 0, awake_ = 0;
};

}  // namespace vpu
