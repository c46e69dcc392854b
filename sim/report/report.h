#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/analysis/analysis.h"

namespace vpu {

/// All that a report is made from. The figures that several formats show are derived here, once.
struct Report {
    const Blob& blob;
    const RunResult& run;
    const Analysis& analysis;

    /// Reports count time from the start of the inference on the device.
    [[nodiscard]] double us_since_start(Picoseconds time) const {
        return to_us(time - run.timeline.inference.device_start);
    }

    /// A time as a percentage of the device latency.
    [[nodiscard]] double percent(Picoseconds time) const;

    /// Those of the blob, the run and the analysis.
    [[nodiscard]] std::vector<std::string> notices() const;
};

/// A part of the latency, and the innermost level that includes it.
struct LatencyItem {
    Level level = Level::device;
    std::string_view item;
    Picoseconds time = 0;
};

/// Innermost level first. The items up to a level sum to its latency.
std::vector<LatencyItem> latency_items(const Report& report);

/// As the JSON report spells it: `device`, `firmware` or `end_to_end`.
std::string_view name(Level level);

/// The MACs done, as a percentage of what the DPUs could have done while they were busy.
double mac_use_percent(const Usage& usage);

/// The same for the whole inference: of what the blob's tiles could have done in the device latency.
double overall_mac_use_percent(const Report& report);

}  // namespace vpu
