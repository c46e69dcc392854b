#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace vpu {

/// What simulating one point gave. It names no input, so it is the same wherever the files lie.
struct Outcome {
    std::vector<std::pair<std::string, double>> figures;  ///< a name ends in its unit
    std::vector<std::string> notices;                     ///< sentences on what was assumed
    std::string error;                                    ///< why there are no figures; otherwise empty

    [[nodiscard]] std::optional<double> figure(std::string_view name) const;

    /// On one line, as workers send it and the journal keeps it.
    [[nodiscard]] std::string encoded() const;
    /// Empty if the line is damaged.
    static std::optional<Outcome> decode(std::string_view line);
};

}  // namespace vpu
