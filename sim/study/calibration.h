#pragma once

#include <map>
#include <string>
#include <vector>

namespace vpu {

struct CalibrationRequest {
    std::vector<std::string> files;
    std::string blob_folder;       ///< empty for each file's own
    std::string platform, config;  ///< what is empty follows from the other, or from the rows
    std::vector<std::string> fitted_keys, kept_keys;
    int folds = 5;
};

struct Calibration {
    std::string errors_text;
    std::string base;                          ///< the config that the fit started from
    std::string values_yaml;                   ///< what it changed
    std::map<std::string, std::string> plots;  ///< SVG, by file name

    /// A config for a file at that path.
    [[nodiscard]] std::string config_at(const std::string& path) const;
};

/// The one that its `platform` and `config` agree on; 0 if it has neither.
int chosen_platform(const CalibrationRequest& request);

/// Refuses a file or a blob that cannot be opened.
void check_files(const CalibrationRequest& request);

/// Fits a config to the rows of one platform, which `cost` must be able to read.
Calibration calibrate(const CalibrationRequest& request);

}  // namespace vpu
