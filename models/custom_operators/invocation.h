#pragma once

#include <set>

#include "models/custom_operators/signature.h"
#include "models/timeline/events.h"

namespace vpu::custom {

/// A SHAVE invocation of a custom operator, as the user's functions see it.
struct Invocation {
    /// The sizes of a tensor's `z`, `x` and `y`, once an axis of size 1 is repeated as far as it must be.
    using Extent = std::array<std::int64_t, 3>;

    Invocation(const ShaveCall& shave, const DdrReader& read);

    Call call;                    ///< without bytes; all its floats are `f32`
    std::vector<Extent> extents;  ///< of the inputs, then the outputs
};

/// What the user's formula says of the call. Refuses an answer that is no duration.
double formula_cycles(const ShaveCall& shave, const DdrReader& read);

/// Empty unless the task runs a custom operator.
std::string_view operator_of(const TaskEvent& task);

/// In order, each once.
template <typename Tasks, typename Event = std::identity>
std::set<std::string_view> operators_in(const Tasks& tasks, Event event_of = {}) {
    std::set<std::string_view> names;
    for (const auto& task : tasks) {
        if (const std::string_view own = operator_of(std::invoke(event_of, task)); !own.empty())
            names.insert(own);
    }
    return names;
}

/// For a report that has such tasks.
constexpr std::string_view cost_notice = "Custom operators are timed by their authors' cost formulas";

}  // namespace vpu::custom
