#pragma once

#include <string>

// The JSON that this folder reads. Only its own sources include this header.
#include "sim/io/json.h"
#include "sim/study/gate/measurement.h"

namespace vpu {

/// The name and times of a layer, as both reports and baselines hold them.
MeasuredLayer layer_times_from(const Json& row);
MeasuredNode node_from(const Json& row);

MeasuredLayer::Role role_of_kind(std::string_view kind);
MeasuredLayer::Role role_of_intels_layer(std::string_view type);

/// Reads a saved report of a blob, a package or a scenario, simulated or measured.
Measurement measurement_from_report(const Json& report);

/// Reads the compiler's estimate or a hardware profile, in Trace Event format.
Measurement measurement_from_intel_trace(const Json& trace);

}  // namespace vpu
