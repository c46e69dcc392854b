#pragma once

#include "models/npu/npu_parameters.h"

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

inline constexpr std::array<SettingOption, 2> setting_options{
    {{"--harness", "host.harness", harness_names, "Whose stopwatch 'end to end' is (default: benchmark_app)"},
     {"--pace", "power.pace", paces,
      "The clocks are up (the default), or it is a first or an occasional inference"}}};

}  // namespace vpu
