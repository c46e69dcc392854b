#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "models/support/parameters.h"

namespace vpu {

constexpr std::size_t most_sweep_points = 100'000;

/// A value that a key of a config or a scenario can take.
struct Setting {
    std::string key;  ///< as the config spells it
    std::variant<double, int, bool, std::string> value;

    [[nodiscard]] std::string text() const;
    /// `KEY=VALUE`, as `--set` takes it.
    [[nodiscard]] std::string assignment() const { return key + '=' + text(); }
    bool operator==(const Setting&) const = default;
};

/// The different values of one key, in the order given. There is at least one.
using Axis = std::vector<Setting>;

/// Reads `KEY=ITEM,ITEM...`, where an item is a value, `FROM:TO:STEP` or `FROM:TO:xFACTOR`. Refuses a key
/// that is neither the table's nor a scenario's, and any value that a key of the table cannot take.
Axis parse_axis(std::string_view text, const ParameterTable& table);

/// Reads `N,FROM:TO,FROM:TO:STEP...` as numbers below `count`, and gives them in rising order.
std::vector<std::size_t> parse_point_numbers(std::string_view text, std::size_t count);

void apply_settings(std::span<const Setting> settings, const ParameterTable& table);

}  // namespace vpu
