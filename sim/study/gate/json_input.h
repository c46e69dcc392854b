#pragma once

#include <string>

// The JSON that this folder reads. Only its own sources include this header.
#include "sim/io/json.h"
#include "sim/study/gate/measurement.h"

namespace vpu {

/// A time or a rate: never negative, and small enough to be summed.
double figure_at(const Json& object, const std::string& key);

/// The name and times of a layer, as both reports and baselines hold them.
MeasuredLayer layer_times_from(const Json& row);
MeasuredNode node_from(const Json& row);

MeasuredLayer::Role role_of_kind(std::string_view kind);

/// Reads a saved report of a blob, a package or a scenario.
Measurement measurement_from_report(const Json& report);

/// Reads the compiler's estimate or a hardware profile, in Trace Event format.
Measurement measurement_from_intel_trace(const Json& trace);

}  // namespace vpu
