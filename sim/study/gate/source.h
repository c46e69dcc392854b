#pragma once

#include "sim/io/workers.h"
#include "sim/session/session.h"
#include "sim/study/gate/measurement.h"

namespace vpu {

// Where measurements come from.

struct PlannedRun {
    WorkloadChoice workload;
    int requests = 1;
    bool measures_cpu = false;  ///< of a package; such times differ from run to run
    std::optional<TensorRequest> tensors;
};

/// Simulates each in a worker process, and gives the outcomes in the same order.
std::vector<Outcome<Measurement>> measure_runs(const std::vector<PlannedRun>& runs);

Measurement measurement_of(const BoardResult& result);

/// The times, energy and area of a model, or all the figures of a scenario.
Metrics metrics_of(const Request& request, const Result& result);

/// Every file that the run reads, as far as that can be told.
std::vector<std::string> inputs_of(const WorkloadChoice& choice);

/// Whether the content is JSON rather than a blob. A pipe counts as JSON, since a blob must be a file.
bool holds_json(const std::string& path);

/// Reads a saved report or one of Intel's Trace Event files.
Measurement read_measurement(const std::string& path);

}  // namespace vpu
