#pragma once

#include "models/support/units.h"
#include "sim/input/tensor.h"

// NumPy's file of one array.

namespace vpu {

/// Takes versions 1 to 3, either byte order and either memory order. The tensor has no name.
Tensor parse_npy(Bytes content);

/// Every refusal starts with the path.
Tensor read_npy(const std::string& path);

std::string to_npy(const Tensor& tensor);

}  // namespace vpu
