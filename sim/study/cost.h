#pragma once

#include <string>

#include "sim/input/config.h"

namespace vpu {

struct CostTable {
    std::string csv;
    std::vector<std::string> notices;
};

/// The rows of a CSV file of DPU variants, DMA transfers or networks, in order, with the simulator's figures
/// for each added. A row runs on its own `arch` or `cpu` unless a config is chosen. Blobs are found from the
/// file's folder, unless another is given.
CostTable cost_table(const std::string& csv_path, const ConfigChoice& choice,
                     const std::string& blob_folder = "");

}  // namespace vpu
