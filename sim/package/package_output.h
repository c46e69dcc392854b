#pragma once

#include "sim/package/package_run.h"

// One report for all parts. Every other form is made from its JSON, so that no two can disagree.
namespace vpu {

using PackageReport = nlohmann::ordered_json;

PackageReport package_report(const PackageRun& run);

/// What a package holds, without running it.
PackageReport package_contents(const Package& package);
std::string contents_table(const Package& package, bool all);

PackageReport package_heading(const Package& package);

/// Adds those of `more` that `lines` lacks.
void add_new_lines(PackageReport& lines, const PackageReport& more);

/// With a line for each field, part, node and layer.
std::string package_json(const PackageReport& report);

/// The NPU's layers and the CPU's parts, in the order in which they run.
std::string package_csv(const PackageReport& report);

std::string package_table(const PackageRun& run, const PackageReport& report, bool all);

/// The nodes that run on the CPU, and why.
std::string placement_table(const Package& package, bool all);

/// The run must have been asked for traces.
Trace package_trace(const PackageRun& run, const PackageReport& report);

}  // namespace vpu
