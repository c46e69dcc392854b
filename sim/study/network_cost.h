#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/input/config.h"
#include "sim/io/csv_reader.h"

namespace vpu {

/// In the unit of its row.
struct Prediction {
    double value = 0, low = 0, high = 0;
};

struct NetworkPredictions {
    std::map<std::size_t, Prediction> by_row;  ///< without rows that the chosen config cannot run
    std::vector<std::string> notices;
};

/// Times each row's blob as the row says that it was measured: on its processor, with its harness, and over
/// as many inferences. That takes worker processes, so the caller must not have simulated.
NetworkPredictions predict_networks(const std::vector<CsvRow>& rows, const std::string& blob_folder,
                                    const ConfigChoice& choice);

}  // namespace vpu
