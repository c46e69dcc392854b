#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/gate/measurement.h"
#include "sim/input/config.h"

// Where measurements come from.
namespace vpu {

struct BlobRun {
    std::string path;
    std::optional<int> index;
    ConfigChoice config;
    int requests = 1;
    bool is_scenario = false;   ///< `path` is then a scenario for `deploy`
    bool measures_cpu = false;  ///< of a package; such times differ from run to run
};

struct RunOutcome {
    Measurement measurement;
    std::string error;  ///< why there is no measurement; otherwise empty
};

/// Simulates each in a worker process, and gives the outcomes in the same order.
std::vector<RunOutcome> measure_blobs(const std::vector<BlobRun>& runs);

/// Every file that the run reads, as far as that can be told.
std::vector<std::string> inputs_of(const BlobRun& run);

/// Whether the content is JSON rather than a blob. A pipe counts as JSON, since a blob must be a file.
bool holds_json(const std::string& path);

/// Reads a saved report or one of Intel's Trace Event files.
Measurement read_measurement(const std::string& path);

}  // namespace vpu
