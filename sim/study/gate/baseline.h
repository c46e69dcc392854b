#pragma once

#include <map>
#include <string>

#include "sim/study/gate/measurement.h"

namespace vpu {

/// The accepted measurement of each entry of a suite, by its name. It is one file, so that one rename
/// updates all of it.
using Baseline = std::map<std::string, Measurement>;

/// Empty if there is no such file. Refuses a file that is not a baseline.
Baseline read_baseline(const std::string& path);

/// Entries are sorted, and each metric and layer has a line of its own.
void write_baseline(const std::string& path, const Baseline& baseline);

}  // namespace vpu
