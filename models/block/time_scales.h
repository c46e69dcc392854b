#pragma once

#include <unordered_map>

#include "models/support/units.h"

namespace vpu {

/// Factors on the times of single tasks, by `TaskEvent::origin`. They ask what a cheaper task would save.
using TimeScales = std::unordered_map<Address, double>;

/// An engine whose tasks can be scaled.
class Scalable {
public:
    /// `scales` must outlive the simulation.
    void scale_times(const TimeScales& scales) { scales_ = &scales; }

    /// Scales a time, or a number of bytes, of the task.
    template <typename Amount>
    [[nodiscard]] Amount scaled(Address origin, Amount amount) const {
        if (scales_ == nullptr) return amount;
        const auto found = scales_->find(origin);
        if (found == scales_->end()) return amount;
        return static_cast<Amount>(rounded(static_cast<double>(amount) * found->second));
    }

private:
    const TimeScales* scales_ = nullptr;
};

}  // namespace vpu
