#pragma once

#include <set>
#include <string>
#include <string_view>

namespace vpu::compiler {

/// An optimisation. Without it a blob computes the same, more slowly.
struct Pass {
    std::string_view name;  ///< for `--disable`, as in `fuse-activations`
    std::string_view summary;
    bool on_by_default = true;
};

struct PassChoice {
    std::set<std::string, std::less<>> disabled, enabled;

    [[nodiscard]] bool runs(const Pass& pass) const {
        return !disabled.contains(pass.name) && (pass.on_by_default || enabled.contains(pass.name));
    }
};

}  // namespace vpu::compiler
