#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/io/yaml.h"

namespace vpu {

/// `KEY=VALUE`, and the `file:line` that it came from.
struct Assignment {
    std::string place, text;
};

/// Reads a `set`: dotted keys, sections as in a config file, or a list of `KEY=VALUE`.
std::vector<Assignment> assignments_of(const YamlNode& set);

/// Reads a `config`: a built-in name, or else a path.
std::string config_named_by(const YamlNode& config);

/// Whether a folded key is a scenario's own, and not one for all of its chips.
bool is_scenario_key(std::string_view key);

/// The overrides of a scenario, sorted into those for its own keys and those for its chips.
class Settings {
public:
    explicit Settings(const std::vector<std::string>& overrides);

    /// Null unless it is overridden.
    const YamlNode* find(const std::string& key);

    /// Those for every chip, then those under the prefix that `find` was never asked for.
    std::vector<std::string> take_chip_overrides(const std::string& prefix);

    /// Refuses an override that nobody asked for.
    void check_all_used() const;

private:
    std::vector<std::string> for_every_chip_;
    std::map<std::string, YamlNode> own_;
    std::set<std::string> asked_for_;
};

/// A map of a scenario file, in which an override takes the place of what the file says.
struct ScenarioSection {
    const YamlNode& node;
    std::string prefix;  ///< of its keys on the command line, as in `models.camera.`
    Settings& settings;

    [[nodiscard]] const YamlNode* find(const std::string& key) const;
    [[nodiscard]] const YamlNode& at(const std::string& key) const;
    [[nodiscard]] double number(const std::string& key, double min, double max, double otherwise) const;
    [[nodiscard]] int integer(const std::string& key, int min, int max, int otherwise) const;
};

}  // namespace vpu
