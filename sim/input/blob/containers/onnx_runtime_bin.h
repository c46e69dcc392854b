#pragma once

#include <vector>

#include "sim/input/blob/containers/partition.h"

namespace vpu {

/// The file in which ONNX Runtime's OpenVINO provider keeps exports: a header, a BSON index, the exports.
bool is_onnx_runtime_bin(Bytes bytes);
/// Never empty.
std::vector<Partition> onnx_runtime_bin_partitions(const SharedBytes& file);

}  // namespace vpu
