#pragma once

#include <filesystem>
#include <map>

#include "sim/session/values/layer_output.h"

namespace vpu {

/// A folder with a .npy file for each layer's output, and `index.json`, which lists them.
class LayerFolder {
public:
    /// It refuses to replace any of the `inputs`.
    LayerFolder(std::filesystem::path folder, std::vector<std::string> inputs)
        : folder_(std::move(folder)), inputs_(std::move(inputs)) {}

    void add(const LayerOutput& output);
    void write_index() const;

private:
    void write(const std::string& file, std::string_view content) const;

    std::filesystem::path folder_;
    std::vector<std::string> inputs_;
    std::map<LayerIndex, std::string> entries_;  ///< as JSON
};

}  // namespace vpu
