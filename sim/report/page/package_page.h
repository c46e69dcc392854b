#pragma once

#include <string>
#include <string_view>

namespace vpu {

/// From a package's JSON report.
std::string make_package_page(std::string_view json);

}  // namespace vpu
