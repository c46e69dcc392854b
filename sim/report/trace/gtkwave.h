#pragma once

#include <string>

#include "sim/report/report.h"

namespace vpu {

/// Beside the dump: `run.vcd` has `run.gtkw`. It is never the dump's own path.
std::string gtkwave_layout_path(const std::string& vcd_path);

/// A GTKWave save file that opens the dump with its signals grouped, and the whole inference in view.
std::string to_gtkwave_layout(const Report& report, const std::string& vcd_path);

/// The same layout, for a dump at another path.
std::string moved_gtkwave_layout(std::string_view layout, const std::string& vcd_path);

}  // namespace vpu
