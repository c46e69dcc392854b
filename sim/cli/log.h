#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The program's diagnostics. Blocks send theirs as SystemC's reports, with `VPU_LOG`.
namespace vpu {

/// The last takes every other type of report.
inline constexpr std::array log_blocks{"scheduler", "firmware", "dma", "dpu", "shave",
                                       "barrier",   "fifo",     "cmx", "ddr", "systemc"};

/// From now on, SystemC's reports go to the log and not to standard output.
void take_systemc_reports();

struct LogChoice {
    std::string level;
    std::vector<std::string> blocks;  ///< all, if none is named
    std::optional<std::string> path;  ///< otherwise standard error
};

/// Refuses to replace a file that is not a log, so no input is lost however a command comes to read it.
void start_log(const LogChoice& choice);

/// Whole lines for standard error, as they are and at any level. A log file gets a copy.
void log_message(std::string_view lines);

}  // namespace vpu
