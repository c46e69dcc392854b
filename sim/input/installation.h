#pragma once

#include <string>
#include <vector>

namespace vpu {

/// Something on this machine that a command relies on.
struct Need {
    std::string name, state;
    std::string fix;  ///< the command that meets it; empty if it is met
};

/// With `download`, it first sets up Intel's compiler. Without, it changes nothing and uses no network.
std::vector<Need> check_installation(bool download);

}  // namespace vpu
