#pragma once

#include <nlohmann/json.hpp>

#include "sim/package/package.h"
#include "sim/package/suspicion.h"
#include "sim/report/trace/trace.h"
#include "sim/session/values/tensor_run.h"

namespace vpu {

struct PackageRequest {
    ConfigChoice
        config;  ///< without a name, its overrides apply to the chip that the package was compiled for
    RunOptions options;
    std::optional<TensorRequest> tensors;  ///< without them, the run is only timed
    bool measures_cpu = true;              ///< false leaves the CPU parts and copies out of a timed run
    bool traces = false;
};

/// Tensors that the CPU moves to or from an NPU part's buffers.
struct Copies {
    std::uint64_t bytes = 0;
    Picoseconds time = 0;  ///< measured
};

struct PartRun {
    Picoseconds start = 0;            ///< after its copies in
    std::optional<Picoseconds> time;  ///< an NPU part's is simulated, end to end; a CPU part's is measured

    // Of an NPU part.
    Copies in, out;
    Picoseconds host_lead = 0;      ///< from its start to that of the device
    nlohmann::ordered_json report;  ///< as for a blob
    Trace trace;
    Suspicion suspicion;
};

struct PackageRun {
    const Package& package;
    std::vector<PartRun> parts;  ///< up to one that stalls
    bool is_measured = true;     ///< false if some of the CPU's time is missing
    std::vector<Tensor> outputs;
    std::optional<std::vector<OutputSummary>> summaries;  ///< if tensors were computed
    std::vector<std::string> notices, stall;
};

/// Runs the parts one after another. The caller must not have simulated, or started threads.
PackageRun run_package(const Package& package, PackageRequest request);

}  // namespace vpu
