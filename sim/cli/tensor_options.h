#pragma once

#include "sim/cli/outputs.h"
#include "sim/session/session.h"

namespace vpu {

struct TensorArgument {
    std::string name, path;
};

/// From `NAME=FILE` or `FILE`.
TensorArgument split_tensor_argument(const std::string& text);

std::vector<Tensor> read_tensors(const std::vector<std::string>& arguments);

/// The options of `run` that make it compute tensors, and the files that they name.
class TensorOptions {
public:
    TensorOptions(CLI::App& command, RunOptions& options);

    /// Adds the files that are read to these.
    [[nodiscard]] std::vector<std::string> with_files(std::vector<std::string> paths) const;

    /// The folders and files that `write` fills, as far as they are known beforehand.
    void add_outputs(const CompiledModel& model, Outputs& outputs) const;

    /// Nothing if no tensor is asked for: the run is then for timing alone.
    [[nodiscard]] std::optional<TensorRequest> request(const std::vector<std::string>& files_read) const;

    void write(const Result& result) const;
    void write_outputs(const std::vector<Tensor>& outputs) const;

private:
    std::vector<std::string> inputs_, expected_;  ///< as typed: `NAME=FILE` or `FILE`
    std::string weights_, output_folder_, layer_folder_;
    double tolerance_ = default_tolerance;
    bool stacked_ = false;
};

}  // namespace vpu
