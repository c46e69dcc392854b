#pragma once

#include <string>
#include <vector>

#include "models/support/parameters.h"

namespace vpu {

/// The newest `format` of config file that this program reads, and the one that it writes.
inline constexpr int config_format = 1;

/// Where parameters come from: `--config` and `--set`.
struct ConfigChoice {
    std::string name_or_file;
    std::vector<std::string> overrides;  ///< each `KEY=VALUE`
};

class YamlNode;

bool is_of_energy_or_area(std::string_view key);

/// The value for a parameter that is a text. Refuses one that is not among its choices.
std::string text_for(const Parameter& row, const YamlNode& value);

/// Fills every parameter of the table from the chosen config, what that extends, and the overrides. What
/// none of them sets comes from the YAML text `common`.
void read_config(const ConfigChoice& choice, const ParameterTable& table, std::string_view common = {});

/// A complete config file with the table's present values, and each one's meaning and range as a comment.
std::string config_to_yaml(const ParameterTable& table);

std::vector<std::string> built_in_configs();

}  // namespace vpu
