#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/study/gate/measurement.h"

// OpenVINO, NNCF and Intel's compiler rename a model's nodes, and not in the same way each time.
namespace vpu {

/// A row's name without what those tools append: `conv2 (spill)` for `conv2/WithoutBiases (spill)`.
std::string plain_name(const std::string& row);

/// Whether a row has a name such as `Multiply_3761`, which tells nothing about its place in the model.
bool is_made_by_openvino(const std::string& row);

/// The row that each layer counts towards, where that is not its own.
using RowNames = std::map<std::string, std::string>;

struct CommonNames {
    RowNames a, b;
    std::vector<std::string> guesses;  ///< pairs that only their operator and order match, as `A = B`
};

/// Names under which the layers of two compilations meet.
CommonNames common_names(const std::vector<MeasuredLayer>& a, const std::vector<MeasuredLayer>& b);

}  // namespace vpu
