#include "sim/input/settings.h"

#include <algorithm>
#include <array>

#include "sim/input/config.h"
#include "sim/io/text.h"

namespace vpu {
namespace {

void add_assignments(const YamlNode& set, const std::string& prefix, std::vector<Assignment>& found) {
    if (set.kind() == YamlNode::Kind::list) {
        for (const YamlNode& item : set.items()) found.push_back({item.place(), prefix + item.text()});
        return;
    }
    for (const YamlNode& value : set.entries()) {
        if (value.kind() == YamlNode::Kind::map) {
            add_assignments(value, prefix + value.key() + '.', found);
        } else {
            found.push_back({value.place(), prefix + value.key() + '=' + value.text()});
        }
    }
}

}  // namespace

bool is_scenario_key(std::string_view key) {
    constexpr std::array<std::string_view, 7> roots{"duration_ms", "warm_up_ms", "trace_from_ms", "seed",
                                                    "host_cores",  "devices",    "models"};
    return std::ranges::count(roots, key.substr(0, key.find('.'))) > 0;
}

std::vector<Assignment> assignments_of(const YamlNode& set) {
    std::vector<Assignment> found;
    add_assignments(set, "", found);
    return found;
}

std::string config_named_by(const YamlNode& config) {
    return std::ranges::count(built_in_configs(), config.text()) > 0 ? config.text() : config.file_path();
}

Settings::Settings(const std::vector<std::string>& overrides) {
    for (const std::string& assignment : overrides) {
        const std::size_t equals = assignment.find('=');
        const std::string key = fold_name(assignment.substr(0, equals));
        if (equals == std::string::npos || !is_scenario_key(key)) {
            for_every_chip_.push_back(assignment);
            continue;
        }
        const std::string value(trim_blanks(std::string_view(assignment).substr(equals + 1)));
        own_.insert_or_assign(key, YamlNode::scalar("--set", key, value));
    }
}

const YamlNode* Settings::find(const std::string& key) {
    const auto found = own_.find(*asked_for_.insert(fold_name(key)).first);
    return found == own_.end() ? nullptr : &found->second;
}

std::vector<std::string> Settings::take_chip_overrides(const std::string& prefix) {
    std::vector<std::string> overrides = for_every_chip_;
    for (const auto& [key, value] : own_) {
        if (key.starts_with(fold_name(prefix)) && asked_for_.insert(key).second)
            overrides.push_back(key.substr(prefix.size()) + '=' + value.text());
    }
    return overrides;
}

void Settings::check_all_used() const {
    for (const auto& [key, value] : own_) {
        if (!asked_for_.contains(key))
            value.reject_as_unknown(nearest_name(key, {asked_for_.begin(), asked_for_.end()}));
    }
}

const YamlNode* ScenarioSection::find(const std::string& key) const {
    const YamlNode* const overridden = settings.find(prefix + key);
    return overridden != nullptr ? overridden : node.find(key);
}

const YamlNode& ScenarioSection::at(const std::string& key) const {
    const YamlNode* const value = find(key);
    return value != nullptr ? *value : node.at(key);
}

double ScenarioSection::number(const std::string& key, double min, double max, double otherwise) const {
    const YamlNode* const value = find(key);
    return value != nullptr ? value->number(min, max) : otherwise;
}

int ScenarioSection::integer(const std::string& key, int min, int max, int otherwise) const {
    const YamlNode* const value = find(key);
    return value != nullptr ? static_cast<int>(value->integer(min, max)) : otherwise;
}

}  // namespace vpu
