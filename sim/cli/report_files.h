#pragma once

#include "sim/cli/command.h"
#include "sim/cli/outputs.h"
#include "sim/report/report.h"

namespace vpu {

/// The options that write a run's report to files, in each of its forms.
class ReportFiles {
public:
    /// Declares the options among the command's other `outputs`.
    ReportFiles(CLI::App& command, Outputs& outputs);

    /// Checks all the outputs.
    void check(const std::vector<std::string>& inputs);

    /// Writes the files and the table. It says on standard error, which no choice of outputs hides, what
    /// stalled, where values left fp16's range and which outputs are not as expected.
    [[nodiscard]] ExitStatus write(const Report& report) const;

private:
    Outputs& outputs_;
    const std::string &json_, &csv_, &html_, &perfetto_, &vcd_;
    bool all_ = false;
};

/// Empty unless the waveform goes to a file: nothing lies beside a pipe, a device or `/dev/stdout`.
std::string layout_path_beside(const std::string& vcd);

}  // namespace vpu
