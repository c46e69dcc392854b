#pragma once

#include "models/custom_operators/signature.h"
#include "models/timeline/events.h"

namespace vpu::custom {

/// A SHAVE invocation of a custom operator, as the user's functions see it.
struct Invocation {
    /// The sizes of a tensor's `z`, `x` and `y`, once an axis of size 1 is repeated as far as it must be.
    using Extent = std::array<std::int64_t, 3>;

    /// Refuses one that was compiled for an operator whose tensors lie in another memory.
    Invocation(Platform platform, const ShaveCall& shave, const DdrReader& read);

    Call call;                    ///< without bytes; all its floats are `f32`
    std::vector<Extent> extents;  ///< of the inputs, then the outputs
};

/// What the user's formula says of the call. Refuses an answer that is no duration.
double formula_cycles(Platform platform, const ShaveCall& shave, const DdrReader& read);

/// What a kernel in the DSL takes on a chip of these `chip_numbers`.
DslCost dsl_cost(Platform platform, const ShaveCall& shave, const DdrReader& read, const NamedNumbers& chip);

/// Empty unless the task runs a custom operator.
std::string_view operator_of(const TaskEvent& task);

/// A kernel in the DSL is not; its cost counts among those that nobody has measured.
bool is_timed_by_formula(const TaskEvent& task);

// For a report that has such tasks.
constexpr std::string_view cost_notice = "Custom operators are timed by their authors' cost formulas";
constexpr std::string_view dsl_notice = "Kernels in the DSL are timed by the table shave.core";

}  // namespace vpu::custom
