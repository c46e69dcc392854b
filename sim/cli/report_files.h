#pragma once

#include "sim/cli/outputs.h"
#include "sim/package/package_output.h"
#include "sim/report/report.h"

namespace vpu {

/// The options that write one run's report to files, in each of its forms.
class ReportFiles {
public:
    explicit ReportFiles(CLI::App& command);

    /// Checks these outputs together with the others of the command.
    void check(const std::vector<std::string>& inputs, Outputs others = {}) const;
    void write(const Report& report) const;
    void write(const PackageRun& run, const PackageReport& report) const;
    [[nodiscard]] bool wants_trace() const { return !perfetto_.empty(); }
    [[nodiscard]] bool takes_stdout() const { return outputs_.takes_stdout(); }

private:
    void write_trace(const Trace& trace) const;

    Outputs outputs_;
    const std::string &json_, &csv_, &html_, &perfetto_, &vcd_;
};

/// Empty unless the waveform goes to a file: nothing lies beside a pipe, a device or `/dev/stdout`.
std::string layout_path_beside(const std::string& vcd);

}  // namespace vpu
