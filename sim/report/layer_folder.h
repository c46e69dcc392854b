#pragma once

#include <filesystem>

#include "sim/session/result.h"
#include "sim/session/values/layer_output.h"

namespace vpu {

/// A folder with a .npy file for each layer's output, and `index.json`, which lists them.
struct LayerFolder {
    std::filesystem::path folder;
    std::vector<std::string> inputs;  ///< it refuses to replace any of these

    /// Gives the layer's entry for the index.
    std::string store(const LayerOutput& output, std::optional<std::size_t> part) const;
    void write_index(const Result& result) const;
};

}  // namespace vpu
