#include "sim/analysis/power_model.h"

#include <cmath>

#include "models/support/error.h"
#include "sim/analysis/totals.h"

namespace vpu {
namespace {

/// A multicast writes each of its tiles.
double cmx_traffic(const DmaDescriptor& dma) {
    const bool reads = dma.source.at.memory == Memory::cmx && !dma.fills;
    const int copies = dma.destination.at.memory == Memory::cmx ? std::popcount(dma.destination.at.tiles) : 0;
    return static_cast<double>((reads ? dma.source.bytes() : 0) + copies * dma.destination.bytes());
}

}  // namespace

Area area_of(const NpuParameters& chip) {
    const AreaParameters& area = chip.area;
    const double tiles = chip.tiles * area.process_factor;
    return {.dpus_mm2 = tiles * chip.dpu.int8_macs * area.mac_um2 / 1e6,
            .cmx_mm2 = tiles * chip.cmx.size_kib / 1024 * area.cmx_mm2_per_mib,
            .shaves_mm2 = tiles * shaves_per_tile * area.shave_mm2,
            .rest_of_tiles_mm2 = tiles * area.tile_mm2,
            .shared_mm2 = area.process_factor * area.shared_mm2};
}

PowerModel::PowerModel(const NpuParameters& chip)
    : costs_(chip.energy),
      voltage_(chip.voltage),
      dpu_clock_mhz_(chip.dpu.clock_mhz),
      shave_clock_mhz_(chip.shave.clock_mhz),
      dpu_cycle_pj_(chip.dpu.int8_macs * costs_.mac_clock_pj),
      cmx_byte_pj_(costs_.cmx_byte_pj * std::pow(chip.cmx.size_kib / 1024.0, costs_.cmx_size_exponent)),
      tile_mm2_(area_of(chip).tiles_mm2() / chip.tiles),
      shared_mm2_(area_of(chip).shared_mm2) {
    for (std::size_t point = 1; point < voltage_.points.size(); ++point) {
        const VoltageParameters::Point &lower = voltage_.points[point - 1], &own = voltage_.points[point];
        if (own.clock_mhz <= lower.clock_mhz || own.volts < lower.volts)
            refuse("voltage.{} must have a higher clock than voltage.{}, and no lower a voltage",
                   VoltageParameters::names[point], VoltageParameters::names[point - 1]);
    }
}

double PowerModel::volts(double slowdown) const {
    const auto& points = voltage_.points;
    const double clock_mhz = std::max(dpu_clock_mhz_ / slowdown, points.front().clock_mhz);
    const auto* above = std::find_if(points.begin() + 1, points.end() - 1,
                                     [&](const auto& point) { return point.clock_mhz >= clock_mhz; });
    const auto* below = above - 1;
    return std::lerp(below->volts, above->volts,
                     (clock_mhz - below->clock_mhz) / (above->clock_mhz - below->clock_mhz));
}

double PowerModel::dpu_pj(const DpuWork& work, double busy_us) const {
    const DataType type = work.invariant->input_type;
    const double mac_pj = bits(type) > 8 ? costs_.fp16_mac_pj
                          : is_f8(type)  ? costs_.fp8_mac_pj
                                         : costs_.int8_mac_pj;
    return done_macs(*work.effort) * mac_pj + busy_us * dpu_clock_mhz_ * dpu_cycle_pj_ +
           static_cast<double>(work.variant->output.size.volume()) * costs_.dpu_output_pj;
}

Energy PowerModel::of(const TaskEvent& task) const {
    const double swing = volts(task.slowdown) / costs_.reference_volts;
    const double uj_per_pj = costs_.process_factor * swing * swing / 1e6;
    const double busy_us = to_us(task.busy) / task.slowdown;  // as at full speed, so that it counts cycles
    Energy energy;
    auto& uj = energy.parts_uj;
    double cmx_bytes = 0, ddr_bytes = 0;
    if (const auto* dma = std::get_if<DmaWork>(&task.work)) {
        const DmaDescriptor& descriptor = *dma->descriptor;
        uj[Energy::dma] =
            static_cast<double>(descriptor.destination.bytes()) * costs_.dma_byte_pj * uj_per_pj;
        cmx_bytes = cmx_traffic(descriptor);
        ddr_bytes = static_cast<double>(ddr_traffic(descriptor));
    } else if (const auto* dpu = std::get_if<DpuWork>(&task.work)) {
        uj[Energy::dpu] = dpu_pj(*dpu, busy_us) * uj_per_pj;
        cmx_bytes = dpu->effort->cmx_bytes;
    } else if (const auto* shave = std::get_if<ShaveWork>(&task.work)) {
        uj[Energy::shave] = busy_us * shave_clock_mhz_ * costs_.shave_cycle_pj * uj_per_pj;
        cmx_bytes = shave->call->cmx_bytes;
        ddr_bytes = shave->call->ddr_bytes;
    }
    uj[Energy::cmx] = cmx_bytes * cmx_byte_pj_ * uj_per_pj;
    uj[Energy::ddr] = ddr_bytes * costs_.ddr_byte_pj / 1e6;
    return energy;
}

Energy PowerModel::leaked(double area_mm2, Picoseconds time, double slowdown) const {
    Energy energy;
    energy.parts_uj[Energy::leakage] =
        area_mm2 * costs_.leakage_w_per_mm2 * volts(slowdown) / costs_.reference_volts * to_us(time);
    return energy;
}

Energy PowerModel::of_tiles(int tiles, Picoseconds time, double slowdown) const {
    return leaked(tiles * tile_mm2_, time, slowdown);
}

Energy PowerModel::of_shared_blocks(Picoseconds time, double slowdown) const {
    Energy energy = leaked(shared_mm2_, time, slowdown);
    energy.parts_uj[Energy::ddr] = costs_.ddr_awake_w * to_us(time);
    return energy;
}

}  // namespace vpu
