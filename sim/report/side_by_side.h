#pragma once

#include "sim/report/report.h"

namespace vpu {

/// One of several platforms on which a model ran, as its worker sends it back.
struct PlatformRun {
    std::string platform;
    std::string error;               ///< why there is no report; otherwise empty
    std::vector<std::string> cells;  ///< of its row in the table
    std::string json;                ///< its whole report
    bool has_finding = false;        ///< it stalled, or an output is not as expected
};

PlatformRun platform_run(const std::string& platform, const Report& report);

std::string side_by_side_text(const std::string& model, const std::vector<PlatformRun>& runs);
std::string side_by_side_json(const std::string& model, const std::vector<PlatformRun>& runs);

}  // namespace vpu
