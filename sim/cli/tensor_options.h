#pragma once

#include "sim/cli/outputs.h"
#include "sim/package/package_output.h"
#include "sim/session/values/tensor_run.h"

namespace vpu {

struct TensorArgument {
    std::string name, path;
};

/// From `NAME=FILE` or `FILE`.
TensorArgument split_tensor_argument(const std::string& text);

/// The options of `run` that make it compute tensors, and the files that they name.
class TensorOptions {
public:
    explicit TensorOptions(CLI::App& command);

    /// Adds the files that are read to these.
    [[nodiscard]] std::vector<std::string> with_files(std::vector<std::string> paths) const;

    /// The folders and files that `run` writes, as far as they are known beforehand.
    [[nodiscard]] Outputs outputs(const Blob& blob) const;
    [[nodiscard]] Outputs outputs(const Package& package) const;

    /// Simulates, and writes the tensors that are asked for. If none is, the run is for timing alone.
    TensorRun run(Blob& blob, const NpuParameters& parameters, const RunOptions& options) const;
    [[nodiscard]] PackageRun run(const Package& package, PackageRequest request) const;

private:
    [[nodiscard]] bool wants_tensors() const;
    [[nodiscard]] Outputs outputs(const std::vector<std::string>& output_paths) const;
    void write_outputs(const std::vector<Tensor>& outputs) const;

    std::vector<std::string> inputs_, expected_;  ///< as typed: `NAME=FILE` or `FILE`
    std::string weights_, output_folder_, layer_folder_;
    double tolerance_ = default_tolerance;
    int threads_ = 0;
};

/// Says on standard error, which no choice of outputs hides, where values left fp16's range and which outputs
/// are not as expected.
ExitStatus report_values(const Analysis& analysis);
ExitStatus report_values(const PackageRun& run, const PackageReport& report);

}  // namespace vpu
