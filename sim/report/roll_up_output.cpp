#include <algorithm>
#include <numeric>

#include "sim/report/json.h"
#include "sim/report/roll_up.h"
#include "sim/report/table.h"

namespace vpu {
namespace {

constexpr std::size_t most_sums_shown = 12;

/// The largest, in their order. A module is never smaller than one that it holds, and comes before it.
std::vector<RowSum> largest_sums(std::vector<RowSum> sums) {
    if (sums.size() <= most_sums_shown) return sums;
    std::vector<std::size_t> order(sums.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) { return sums[index].latency; });
    order.resize(most_sums_shown);
    std::ranges::sort(order);
    std::vector<RowSum> largest;
    for (const std::size_t index : order) largest.push_back(std::move(sums[index]));
    return largest;
}

std::string sums_table(const std::string& heading, const std::vector<RowSum>& sums, const Analysis& analysis,
                       bool all) {
    const auto busy = [](Picoseconds time) { return time == 0 ? "-" : one_decimal(to_us(time)); };
    std::vector<TextRow> rows;
    for (const auto& [name, depth, count, latency, usage] : all ? sums : largest_sums(sums)) {
        rows.push_back({std::string(2 * static_cast<std::size_t>(depth), ' ') + name, std::to_string(count),
                        one_decimal(to_us(latency)), one_decimal(percent_of_device(analysis, latency)),
                        one_decimal(usage.energy_uj), busy(usage.dpu), busy(usage.shave), busy(usage.dma)});
    }
    const std::string part = rows.size() < sums.size() ? fmt::format(", the largest of {}", sums.size()) : "";
    return '\n' + lay_out({{heading + part},
                           number_column("Rows"),
                           number_column("Latency us"),
                           number_column("%"),
                           number_column("Energy uJ"),
                           number_column("DPU us"),
                           number_column("SHAVE us"),
                           number_column("DMA us")},
                          rows);
}

Document sum_json(const RowSum& sum) {
    return {{"name", sum.name},
            {"rows", sum.rows},
            {"latency_us", to_us(sum.latency)},
            {"energy_uj", sum.usage.energy_uj},
            {"dpu_us", to_us(sum.usage.dpu)},
            {"shave_us", to_us(sum.usage.shave)},
            {"dma_us", to_us(sum.usage.dma)},
            {"ddr_bytes", sum.usage.ddr_bytes},
            {"macs", sum.usage.macs}};
}

}  // namespace

std::string roll_up_section(const Analysis& analysis, bool all) {
    const std::vector<RowSum> modules = sums_by_module(analysis), types = sums_by_type(analysis);
    return (modules.empty() ? "" : sums_table("By module", modules, analysis, all)) +
           (types.size() == analysis.layers.size() ? "" : sums_table("By type", types, analysis, all));
}

Document roll_up_fields(const Analysis& analysis) {
    Document modules = Document::array(), types = Document::array();
    for (const RowSum& sum : sums_by_module(analysis)) {
        modules.push_back(sum_json(sum));
        modules.back()["depth"] = sum.depth;
    }
    for (const RowSum& sum : sums_by_type(analysis)) types.push_back(sum_json(sum));
    return {{"modules", std::move(modules)}, {"types", std::move(types)}};
}

}  // namespace vpu
