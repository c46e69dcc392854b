#pragma once

#include <fmt/core.h>

#include "models/custom_operators/invocation.h"
#include "models/timeline/events.h"

namespace vpu {

/// Which unmeasured costs some tasks rest on. It takes a whole analysis to say how much of the latency that
/// is.
class Assumptions {
public:
    void add(const TaskEvent& task) {
        if (const auto* shave = std::get_if<ShaveWork>(&task.work)) default_costs_ |= shave->cost_is_default;
        if (const auto* dpu = std::get_if<DpuWork>(&task.work)) densities_ |= dpu->effort->density_assumed;
        formulas_ |= custom::is_timed_by_formula(task);
    }

    /// `ending` closes the sentences on what an analysis could tell more about.
    [[nodiscard]] std::vector<std::string> notices(std::string_view ending) const {
        std::vector<std::string> all;
        if (default_costs_)
            all.push_back(fmt::format("Some SHAVE kernels have an unmeasured cost{}", ending));
        if (formulas_) all.push_back(fmt::format("{}.", custom::cost_notice));
        if (densities_) all.push_back(fmt::format("Some sparse tensors have an assumed density{}", ending));
        return all;
    }

private:
    bool default_costs_ = false, formulas_ = false, densities_ = false;
};

}  // namespace vpu
