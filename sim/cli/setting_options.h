#pragma once

#include "sim/cli/command.h"
#include "sim/io/text.h"

namespace vpu {

/// An option of `run` that stands for one key of the config.
struct SettingOption {
    const char* name;
    std::string_view key;
    std::span<const std::string_view> choices;
    const char* help;

    [[nodiscard]] std::string assignment(const std::string& value) const {
        return std::string(key) + '=' + value;
    }
};

inline constexpr SettingOption harness_option{"--harness", "host.harness", harness_names,
                                              "Whose stopwatch 'end to end' is (default: benchmark_app)"};
inline constexpr SettingOption pace_option{
    "--pace", "power.pace", paces,
    "The clocks are up (the default), or it is a first or an occasional inference"};
inline constexpr std::array setting_options{harness_option, pace_option};

/// It is short for a `--set`, so it reaches packages and servers as that does.
inline void add_setting_option(CLI::App& command, const SettingOption& setting, ConfigChoice& config) {
    const auto set = [&config, setting](const std::string& value) {
        config.overrides.push_back(setting.assignment(value));
    };
    const std::vector<std::string> choices(setting.choices.begin(), setting.choices.end());
    command.add_option_function<std::string>(setting.name, set, setting.help)
        ->transform(CLI::IsMember(choices, fold_name));
}

}  // namespace vpu
