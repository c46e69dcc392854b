#include "sim/input/changes.h"

#include <fmt/core.h>

#include "sim/input/parameters.h"

namespace vpu {

std::vector<std::string> changes_from_stock(NpuParameters chip) {
    NpuParameters stock_chip = load_parameters({std::to_string(chip.platform)});
    const ParameterTable own = table_of(chip), stock = table_of(stock_chip);
    const auto assignment = [](const Parameter& row) {
        return std::visit([&](auto* member) { return fmt::format("{}={}", row.key, *member); }, row.value);
    };
    std::vector<std::string> changes;
    for (std::size_t row = 0; row < own.rows().size(); ++row) {
        if (std::string change = assignment(own.rows()[row]); change != assignment(stock.rows()[row]))
            changes.push_back(std::move(change));
    }
    return changes;
}

}  // namespace vpu
