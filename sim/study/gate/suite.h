#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/study/gate/source.h"

namespace vpu {

/// Limits on one metric: tolerances against the baseline, and absolute budgets.
struct Check {
    std::string place;  ///< `file:line`
    std::string metric;
    std::optional<std::string> layer;
    std::optional<double> tolerance_percent, tolerance_absolute;
    std::optional<double> min, max;

    [[nodiscard]] bool needs_baseline() const { return tolerance_percent || tolerance_absolute; }
    /// As in `device_us` or `busy_us of conv1`.
    [[nodiscard]] std::string title() const { return layer ? metric + " of " + *layer : metric; }
};

struct SuiteEntry {
    std::string place;
    std::string name;  ///< unique; the key of its baseline
    PlannedRun run;
    std::vector<Check> checks;  ///< never empty
};

struct Suite {
    std::string path;
    std::string baseline_path;
    std::vector<SuiteEntry> entries;  ///< never empty
};

Suite read_suite(const std::string& path);

}  // namespace vpu
