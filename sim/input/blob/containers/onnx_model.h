#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "sim/input/blob/containers/partition.h"

namespace vpu {

bool is_onnx_model(Bytes bytes);

/// One for each of OpenVINO's `EPContext` nodes; a model with none is refused. Only files in or below
/// `folder` are named.
std::vector<Partition> onnx_partitions(const SharedBytes& model,
                                       const std::optional<std::filesystem::path>& folder);

/// A model of which `onnx_partitions` gives these names and data, all from within itself.
std::string onnx_model_embedding(const std::vector<Partition>& partitions);

}  // namespace vpu
