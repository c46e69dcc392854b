#include <fmt/format.h>

#include "sim/report/json.h"
#include "sim/report/table.h"

namespace vpu {
namespace {

Document range_around(double value, double factor) {
    return {to_thousandths(value / factor), to_thousandths(value * factor)};
}

}  // namespace

std::string energy_text(double energy_uj) {
    if (energy_uj >= 999'500) return fmt::format("{:.2f} J", energy_uj / 1e6);
    return energy_uj >= 999.5 ? fmt::format("{:.3g} mJ", energy_uj / 1e3)
                              : fmt::format("{:.3g} uJ", energy_uj);
}

std::string energy_facts(const Report& report) {
    const NpuParameters& chip = report.request.workload.chip;
    const Energy& energy = report.result.analysis().totals.energy;
    const double total_uj = energy.total_uj(), area_mm2 = area_of(chip).total_mm2();
    if (total_uj == 0) return {};
    constexpr std::array<std::string_view, Energy::names.size()> labels{"DPU", "SHAVE", "DMA",
                                                                        "CMX", "DDR",   "static"};
    std::vector<std::string> shares;
    for (std::size_t part = 0; part < labels.size(); ++part)
        shares.push_back(fmt::format("{} {:.0f}%", labels[part], 100 * energy.parts_uj[part] / total_uj));
    return fact("Energy",
                fmt::format("{}, or {} to {} on a real chip: {}", energy_text(total_uj),
                            energy_text(total_uj / chip.energy.range_factor),
                            energy_text(total_uj * chip.energy.range_factor), fmt::join(shares, ", "))) +
           fact("Power", fmt::format("{:.2f} W on the NPU's own rail while it works, which leaves out DDR",
                                     report.result.power_w())) +
           fact("Area", fmt::format("{:.1f} mm2, or {:.1f} to {:.1f}; it is assumed", area_mm2,
                                    area_mm2 / chip.area.range_factor, area_mm2 * chip.area.range_factor));
}

Document energy_fields(const Report& report) {
    const NpuParameters& chip = report.request.workload.chip;
    const Energy& energy = report.result.analysis().totals.energy;
    const Area area = area_of(chip);
    Document parts{{"total", energy.total_uj()}};
    for (std::size_t part = 0; part < Energy::names.size(); ++part)
        parts[Energy::names[part]] = energy.parts_uj[part];
    return {{"energy_uj", std::move(parts)},
            {"energy_range_uj", range_around(energy.total_uj(), chip.energy.range_factor)},
            {"power_w", report.result.power_w()},
            {"area_mm2", to_thousandths(area.total_mm2())},
            {"area_range_mm2", range_around(area.total_mm2(), chip.area.range_factor)},
            {"area_parts_mm2",
             {{"dpu", to_thousandths(area.dpus_mm2)},
              {"shave", to_thousandths(area.shaves_mm2)},
              {"cmx", to_thousandths(area.cmx_mm2)},
              {"other", to_thousandths(area.rest_of_tiles_mm2 + area.shared_mm2)}}}};
}

}  // namespace vpu
