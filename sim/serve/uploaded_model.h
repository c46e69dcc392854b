#pragma once

#include <optional>
#include <string>

#include "sim/input/blob/mapped_file.h"

// An ONNX model may keep its blob in another file, which a server must not look for.
namespace vpu {

/// The file as a client sends it: with the chosen blob inside. Any other kind of file stays unparsed.
SharedBytes self_contained_model(const std::string& path, std::optional<int> blob_index);

/// Refuses a model that names another file, without looking for that.
void require_self_contained(const std::string& path);

}  // namespace vpu
