#pragma once

#include "sim/cli/command.h"
#include "sim/cli/outputs.h"
#include "sim/report/board_report.h"
#include "sim/report/report.h"

namespace vpu {

/// The options that write a run's report to files, in each of its forms.
class ReportFiles {
public:
    /// Declares the options among the command's other `outputs`.
    ReportFiles(CLI::App& command, Outputs& outputs);

    /// Checks all the outputs.
    void check(const std::vector<std::string>& inputs);

    /// Writes the files and the table, and reports the findings, which no choice of outputs hides.
    [[nodiscard]] ExitStatus write(const Report& report) const;
    [[nodiscard]] ExitStatus write(const BoardReport& report) const;

    [[nodiscard]] const std::string& json_path() const { return json_; }

private:
    Outputs& outputs_;
    const std::string &json_, &csv_, &html_, &perfetto_, &vcd_;
    bool all_ = false;
};

/// Says on standard error what stalled, where values left fp16's range and which outputs are not as expected.
/// Each line about values starts with `lead`.
ExitStatus report_findings(const Report& report, std::string_view lead = "");

/// Empty unless the waveform goes to a file: nothing lies beside a pipe, a device or `/dev/stdout`.
std::string layout_path_beside(const std::string& vcd);

}  // namespace vpu
