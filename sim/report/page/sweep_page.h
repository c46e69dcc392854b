#pragma once

#include <string>
#include <string_view>

namespace vpu {

/// The page of plots for the JSON of a sweep.
std::string sweep_html(std::string_view json);

}  // namespace vpu
