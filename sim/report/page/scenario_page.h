#pragma once

#include <string>
#include <string_view>

namespace vpu {

/// The page of a scenario. scenario/main.js says what the JSON holds.
std::string make_scenario_page(std::string_view json);

}  // namespace vpu
