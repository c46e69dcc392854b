#pragma once

#include "sim/package/package.h"

namespace vpu {

struct PackageCheck {
    bool is_safe = true;
    std::string json, text;
};

/// Looks for deadlocks and races in each NPU part.
PackageCheck check_package(const Package& package, const ConfigChoice& config);

}  // namespace vpu
