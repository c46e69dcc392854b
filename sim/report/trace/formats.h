#pragma once

#include "sim/report/report.h"
#include "sim/report/trace/trace.h"
#include "sim/report/trace/waveform.h"

namespace vpu {

// Both count time on the report's clock. That of a scenario has only its window of activity.
Trace trace_of(const Report& report);
Waveform waveform_of(const Report& report);

Trace trace_of(const Scenario& scenario, const ActivityLog& log);

/// Perfetto's protobuf format.
std::string to_perfetto(const Trace& trace);

/// Trace Event JSON, in which a group is a process and each row of a track is a thread.
std::string to_trace_json(const Trace& trace);

/// Beside the dump: `run.vcd` has `run.gtkw`. It is never the dump's own path.
std::string gtkwave_layout_path(const std::string& vcd_path);

/// A GTKWave save file that opens the dump with its signals grouped, and all of it in view.
std::string to_gtkwave_layout(const Waveform& waveform, const std::string& vcd_path);

/// The same layout, for a dump at another path.
std::string moved_gtkwave_layout(std::string_view layout, const std::string& vcd_path);

}  // namespace vpu
