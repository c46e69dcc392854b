#pragma once

#include "sim/study/sweep/subject.h"

namespace vpu {

/// One combination of a sweep's values, judged over all the inputs.
struct Design {
    std::size_t number = 0;  ///< that of its point for the first input
    std::vector<Setting> settings;
    std::vector<double> scores;  ///< for each figure of the goal, the geometric mean
    std::vector<double> worst;   ///< for each budget
    double excess = 0;           ///< over the budgets, as shares of them; infinite if a point has no figures
};

/// What makes a design good. More is better for a rate, and less for any other figure.
struct Goal {
    std::vector<std::string> figures;
    Metrics budgets;

    /// Each budget is `FIGURE=LIMIT`.
    static Goal parse(const std::vector<std::string>& figures, const std::vector<std::string>& budgets);

    /// Refuses a figure that this point, of that input, shows not to exist.
    void check_names(const PointResult& point, const std::string& input) const;

    /// Fills in what the design achieved at these points, one for each input.
    void judge(Design& design, std::span<const PointResult* const> points) const;

    /// The scores, with their signs such that less is better.
    [[nodiscard]] std::vector<double> costs(const Design& design) const;

    /// Those within the budgets that no other beats in one figure without losing in another, by the first
    /// figure.
    [[nodiscard]] std::vector<Design> front_of(std::vector<Design> designs) const;
};

}  // namespace vpu
