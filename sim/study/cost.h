#pragma once

#include <string>

#include "sim/config/config.h"

namespace vpu {

/// The rows of a CSV file of DPU variants or DMA transfers, in order, with the simulator's time for each
/// added: `predicted_cycles` and `bound`, or `predicted_us`. A row runs on its `arch` unless a config is
/// chosen.
std::string cost_table(const std::string& csv_path, const ConfigChoice& choice);

}  // namespace vpu
