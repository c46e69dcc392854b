#pragma once

#include <filesystem>

#include "sim/io/descriptor.h"

namespace vpu {

/// Landlock's rules for a job: it writes only in its folder. Newer kernels also keep it from using TCP and
/// from signalling processes other than its own. Without Landlock, this does nothing.
class Confinement {
public:
    explicit Confinement(const std::filesystem::path& folder);

    static bool is_available();
    /// Confines the calling process and its descendants. It is safe between `fork` and `exec`.
    [[nodiscard]] bool enter() const;

private:
    Descriptor ruleset_;
};

}  // namespace vpu
