#pragma once

#include <filesystem>

#include "sim/input/blob/blob.h"

namespace vpu {

/// A name as one part of a path: all but letters, digits and `._-` becomes `_`, and a long one is cut.
std::string safe_file_name(std::string_view name);

template <typename Named>
std::vector<std::string> names_of(const std::vector<Named>& tensors) {
    std::vector<std::string> names;
    names.reserve(tensors.size());
    for (const Named& tensor : tensors) names.push_back(tensor.name);
    return names;
}

/// `folder/NAME.npy` for each output. Names that would share a file get `-2`, `-3` and so on.
std::vector<std::string> output_paths(const std::vector<std::string>& names,
                                      const std::filesystem::path& folder);

}  // namespace vpu
