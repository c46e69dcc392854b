#pragma once

#include "sim/session/request.h"
#include "sim/session/result.h"

namespace vpu {

/// One blob's share of a report.
struct BlobReport {
    const Blob& blob;
    const RunResult& run;
    const Analysis& analysis;
    std::size_t part = 0;
    Picoseconds shift = 0;  ///< takes a time of its timeline to the report's clock
};

/// All that a report is made from. The figures that several formats show are derived here, once.
struct Report {
    const Request& request;
    const Result& result;

    // Of a model, and not of a scenario.

    [[nodiscard]] const CompiledModel& model() const { return request.workload.model; }
    [[nodiscard]] std::vector<BlobReport> blobs() const;
    /// A layer's time on the report's clock, which starts with a package, or with a lone blob on the device.
    [[nodiscard]] double us_since_start(Picoseconds time) const;
    /// For each layer.
    [[nodiscard]] std::vector<std::size_t> parts_of_layers() const;
};

// Each form of a report takes a blob, a package, a language model or a scenario.

/// For a terminal, within 110 columns but for a longer name, which stays whole. Without `all`, a long table
/// has only its largest rows.
std::string to_table(const Report& report, bool all = false);
std::string to_json(const Report& report);
/// A row for each layer, CPU part and copy, or for each stage of a scenario, under the JSON report's names.
std::string to_csv(const Report& report);
/// One page that holds all its data, styles and scripts.
std::string to_html(const Report& report);

/// A part of the latency, and the innermost level that includes it.
struct LatencyItem {
    Level level = Level::device;
    std::string_view item;
    Picoseconds time = 0;
};

/// Innermost level first. The items up to a level sum to its latency.
std::vector<LatencyItem> latency_items(const RunResult& run, const Analysis& analysis);

/// As the JSON report spells it: `device`, `firmware` or `end_to_end`.
std::string_view name(Level level);

/// A time as a percentage of the device latency.
double percent_of_device(const Analysis& analysis, Picoseconds time);

/// The MACs done, as a percentage of what the DPUs could have done while they were busy.
double mac_use_percent(const Usage& usage);

/// The same for the whole inference: of what the blob's tiles could have done in the device latency.
double overall_mac_use_percent(const BlobReport& report);

}  // namespace vpu
