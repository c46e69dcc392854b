#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/session/values/output_error.h"
#include "sim/study/gate/placement.h"

namespace vpu {

/// A figure on two sides, either of which may lack it.
struct Change {
    std::string name;
    std::optional<double> a, b;

    /// From A to B; a missing side counts as 0.
    [[nodiscard]] double amount() const { return as_stored(b.value_or(0) - a.value_or(0)); }
    [[nodiscard]] std::optional<double> percent() const;
    /// `added`, `removed`, `changed` or `same`.
    [[nodiscard]] std::string_view status() const;
};

struct OutputChange {
    std::string name;
    std::string_view status;           ///< `same`, `close`, `changed`, `added` or `removed`
    std::optional<OutputError> error;  ///< of B against A, as `--expect` judges it
};

struct Comparison {
    std::vector<Change> totals;
    std::string layer_metric;
    std::string matched_by;
    std::vector<Change> layers;         ///< largest change first
    std::vector<OutputChange> outputs;  ///< empty unless both sides have some
    MovedToCpu moved_to_cpu;
    std::vector<std::string> notes;
};

/// Refuses a layer metric that a side does not have.
Comparison compare(const Measurement& a, const Measurement& b, std::string_view layer_metric,
                   double tolerance = default_tolerance);

}  // namespace vpu
