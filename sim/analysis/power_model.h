#pragma once

#include <array>
#include <cmath>
#include <numeric>

#include "models/npu/npu_parameters.h"
#include "models/timeline/events.h"

namespace vpu {

/// In microjoules, by where it goes.
struct Energy {
    enum Part : std::uint8_t { dpu, shave, dma, cmx, ddr, leakage };
    static constexpr std::array names{"dpu", "shave", "dma", "cmx", "ddr", "static"};

    std::array<double, names.size()> parts_uj{};

    [[nodiscard]] double total_uj() const { return std::reduce(parts_uj.begin(), parts_uj.end()); }
    /// DDR has a supply of its own.
    [[nodiscard]] double on_rail_uj() const { return total_uj() - parts_uj[ddr]; }

    void add(const Energy& more, double times = 1) {
        for (std::size_t part = 0; part < parts_uj.size(); ++part)
            parts_uj[part] += times * more.parts_uj[part];
    }
};

/// Of a whole chip.
struct Area {
    double dpus_mm2 = 0, cmx_mm2 = 0, shaves_mm2 = 0, rest_of_tiles_mm2 = 0, shared_mm2 = 0;

    [[nodiscard]] double tiles_mm2() const { return dpus_mm2 + cmx_mm2 + shaves_mm2 + rest_of_tiles_mm2; }
    [[nodiscard]] double total_mm2() const { return tiles_mm2() + shared_mm2; }
};

Area area_of(const NpuParameters& chip);

/// What a chip spends. A `slowdown` is how many times longer a cycle is than at full speed.
class PowerModel {
public:
    PowerModel() = default;
    /// Refuses voltage points that are out of order.
    explicit PowerModel(const NpuParameters& chip);

    /// To the kHz, beyond which a slowdown is not exact.
    [[nodiscard]] double dpu_clock_mhz(double slowdown) const {
        return std::round(dpu_clock_mhz_ / slowdown * 1e3) / 1e3;
    }

    /// Linear between the points and beyond the highest. The lowest voltage is the least that works at all.
    [[nodiscard]] double volts(double slowdown) const;

    /// What the task's own activity costs.
    [[nodiscard]] Energy of(const TaskEvent& task) const;

    // What it costs to be powered, with or without tasks.
    [[nodiscard]] Energy of_tiles(int tiles, Picoseconds time, double slowdown) const;
    [[nodiscard]] Energy of_shared_blocks(Picoseconds time, double slowdown) const;

private:
    [[nodiscard]] Energy leaked(double area_mm2, Picoseconds time, double slowdown) const;
    [[nodiscard]] double dpu_pj(const DpuWork& work, double busy_us) const;

    EnergyParameters costs_;
    VoltageParameters voltage_;
    double dpu_clock_mhz_ = 0, shave_clock_mhz_ = 0;
    double dpu_cycle_pj_ = 0, cmx_byte_pj_ = 0;
    double tile_mm2_ = 0, shared_mm2_ = 0;
};

}  // namespace vpu
