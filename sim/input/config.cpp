#include "sim/input/config.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <system_error>
#include <variant>

#include "embedded/platform_file.h"
#include "models/support/error.h"
#include "models/support/limits.h"
#include "sim/input/built_in_yaml.h"
#include "sim/io/text.h"

namespace vpu {
namespace {

/// Stores values in the table's parameters, and remembers which have one.
class ParameterSetter {
public:
    explicit ParameterSetter(const ParameterTable& table) : rows_(table.rows()), is_set_(rows_.size()) {
        for (std::size_t row = 0; row < rows_.size(); ++row) rows_by_key_[fold_name(rows_[row].key)] = row;
    }

    void set_from_file(const YamlNode& root) {
        std::map<std::size_t, const YamlNode*> seen;
        for (const YamlNode& entry : root.entries()) {
            const std::string key = fold_name(entry.key());
            if (key != "format" && key != "extends") set_from_entry(entry, seen);
        }
    }

    std::size_t set(const YamlNode& value) {
        const auto found = rows_by_key_.find(fold_name(value.path()));
        if (found == rows_by_key_.end()) reject_key(value);
        const Parameter& row = rows_[found->second];
        if (auto* const* number = std::get_if<double*>(&row.value)) {
            **number = value.number(row.min, row.max);
        } else if (auto* const* whole = std::get_if<int*>(&row.value)) {
            **whole = static_cast<int>(
                value.integer(static_cast<std::int64_t>(row.min), static_cast<std::int64_t>(row.max)));
        } else if (auto* const* flag = std::get_if<bool*>(&row.value)) {
            **flag = value.flag();
        } else {
            *std::get<std::string*>(row.value) = text_for(row, value);
        }
        is_set_[found->second] = true;
        return found->second;
    }

    [[nodiscard]] std::vector<std::string> unset_keys() const {
        std::vector<std::string> keys;
        for (std::size_t row = 0; row < rows_.size(); ++row) {
            if (!is_set_[row]) keys.push_back(rows_[row].key);
        }
        return keys;
    }

private:
    void set_from_entry(const YamlNode& entry, std::map<std::size_t, const YamlNode*>& seen) {
        const bool has_keys = entry.kind() == YamlNode::Kind::map && !entry.entries().empty();
        if (!rows_by_key_.contains(fold_name(entry.path())) && (has_keys || is_section(entry))) {
            for (const YamlNode& inner : entry.entries()) set_from_entry(inner, seen);
        } else if (const auto [first, is_new] = seen.emplace(set(entry), &entry); !is_new) {
            entry.reject("is given twice, first at " + first->second->place());
        }
    }

    [[nodiscard]] bool is_section(const YamlNode& entry) const {
        const std::string prefix = fold_name(entry.path()) + '.';
        const auto next = rows_by_key_.lower_bound(prefix);
        return next != rows_by_key_.end() && next->first.starts_with(prefix);
    }

    [[noreturn]] void reject_key(const YamlNode& value) const {
        std::vector<std::string> keys;
        if (!value.place().starts_with("--set")) keys = {"format", "extends"};
        for (const Parameter& row : rows_) keys.push_back(row.key);
        value.reject_as_unknown(nearest_name(value.path(), keys));
    }

    const std::vector<Parameter>& rows_;
    std::vector<bool> is_set_;
    std::map<std::string, std::size_t> rows_by_key_;
};

struct ConfigFile {
    std::string name;
    bool is_built_in = false;
    YamlNode root;
};

/// `prefix` says where the name was written.
ConfigFile open_config(const std::string& name, const std::string& path, const std::string& prefix) {
    const std::string file_name = name + ".yaml";
    if (const auto text = platform_file(file_name)) {
        return {name, true, parse_built_in(*text, "configs/platforms/" + file_name)};
    }
    std::error_code error;
    if (!std::filesystem::exists(path, error) && !error && path != "-") {
        refuse("{}{} is neither a file nor a built-in config ({})", prefix, in_quotes(path),
               fmt::join(built_in_configs(), ", "));
    }
    return {path, false, YamlNode::read_file(path)};
}

bool is_same_config(const ConfigFile& one, const ConfigFile& other) {
    if (one.is_built_in || other.is_built_in) {
        return one.is_built_in == other.is_built_in && one.name == other.name;
    }
    std::error_code error;
    return std::filesystem::equivalent(one.name, other.name, error);
}

/// The chosen config, then what it extends, and so on.
std::vector<ConfigFile> open_config_chain(const std::string& name_or_file) {
    std::vector<ConfigFile> chain;
    chain.push_back(open_config(name_or_file, name_or_file, ""));
    for (;;) {
        chain.back().root.check_format(config_format);
        const YamlNode* const extends = chain.back().root.find("extends");
        if (extends == nullptr) return chain;
        ConfigFile base = open_config(extends->text(), extends->file_path(), extends->place() + ": ");
        if (std::ranges::any_of(chain, [&](const ConfigFile& file) { return is_same_config(file, base); })) {
            extends->reject(fmt::format("leads in a circle back to {}", base.name));
        }
        if (chain.size() == limits::config_chain) {
            extends->reject(fmt::format("makes a chain of more than {} configs", limits::config_chain));
        }
        chain.push_back(std::move(base));
    }
}

/// A whole config may describe timing alone. It then has the energy and area of its platform's default.
void set_estimates_of_platform(const ConfigFile& whole, ParameterSetter& setter) {
    const YamlNode* const platform = whole.is_built_in ? nullptr : whole.root.find("platform");
    if (platform == nullptr || !platform_file(platform->text() + ".yaml")) return;
    const std::vector<ConfigFile> chain = open_config_chain(platform->text());
    for (auto file = chain.rbegin(); file != chain.rend(); ++file) {
        for (const YamlNode& value : file->root.entries()) {
            if (is_of_energy_or_area(value.path())) setter.set(value);
        }
    }
}

YamlNode parse_override(std::string_view assignment) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) refuse("--set takes KEY=VALUE, not {}", in_quotes(assignment));
    return YamlNode::scalar("--set", std::string(trim_blanks(assignment.substr(0, equals))),
                            std::string(trim_blanks(assignment.substr(equals + 1))));
}

}  // namespace

bool is_of_energy_or_area(std::string_view key) {
    return key.starts_with("voltage.") || key.starts_with("energy.") || key.starts_with("area.");
}

std::string text_for(const Parameter& row, const YamlNode& value) {
    if (row.choices.empty()) return value.text();
    std::string name = fold_name(value.text());
    if (std::ranges::count(row.choices, name) == 0) {
        value.reject(fmt::format("must be {} or {}, not {}",
                                 fmt::join(row.choices.first(row.choices.size() - 1), ", "),
                                 row.choices.back(), in_quotes(value.text())));
    }
    return name;
}

void read_config(const ConfigChoice& choice, const ParameterTable& table, std::string_view common) {
    const std::vector<ConfigFile> chain = open_config_chain(choice.name_or_file);
    ParameterSetter setter(table);
    if (!common.empty()) setter.set_from_file(parse_built_in(common, "configs/common.yaml"));
    set_estimates_of_platform(chain.back(), setter);
    for (auto file = chain.rbegin(); file != chain.rend(); ++file) setter.set_from_file(file->root);
    for (const std::string& assignment : choice.overrides) setter.set(parse_override(assignment));

    const std::vector<std::string> unset = setter.unset_keys();
    if (unset.empty()) return;
    const std::string others = unset.size() > 1 ? fmt::format(" and {} more", unset.size() - 1) : "";
    const std::string advice =
        chain.back().is_built_in
            ? ""
            : fmt::format(": add 'extends: NAME' to {} to take the rest from a built-in config ({})",
                          chain.back().name, fmt::join(built_in_configs(), ", "));
    refuse("{} leaves {}{} unset{}", chain.front().name, unset.front(), others, advice);
}

std::vector<std::string> built_in_configs() {
    std::vector<std::string> names;
    names.reserve(platform_file_files.size());
    for (const auto& file : platform_file_files) names.push_back(std::filesystem::path(file.first).stem());
    std::ranges::sort(names);
    return names;
}

}  // namespace vpu
