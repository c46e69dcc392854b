#pragma once

#include "models/custom_operators/custom_operator.h"

namespace vpu::custom {

/// The operators of a shared library, which stays loaded.
std::vector<Operator> plugin_operators(const std::string& path);

/// The text of vpu_sim_operator.h, which a wheel does not install.
std::string_view plugin_interface();

}  // namespace vpu::custom
