#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace vpu {

struct PartitionRequest {
    std::string model_path;
    std::map<std::string, std::vector<std::int64_t>> shapes;
    std::vector<std::string> pins;  ///< each `NODE=DEVICE`
    std::optional<double> min_ops_per_byte;
    int platform = 0;
    std::vector<std::string> overrides;  ///< of its stock chip, each `KEY=VALUE`
    int tiles = 0;
    std::string management;
    std::vector<std::string> disabled, enabled;  ///< passes
    std::vector<std::string> operator_files;
};

struct CompiledPackage {
    std::string content;
    std::vector<std::string> weight_files;  ///< that were read beside the model
};

/// Python's `vpu_sim.compile` does the work, since it takes ONNX Runtime.
CompiledPackage compile_package(const PartitionRequest& request);

}  // namespace vpu
