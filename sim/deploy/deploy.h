#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/input/config.h"

// What other programs need of a scenario. docs/deploy.md describes the file and the report.
namespace vpu {

struct ScenarioChoice {
    std::string path;
    /// A config named here replaces that of every device. An override changes a parameter of every device, or
    /// a key of the scenario.
    ConfigChoice config;
};

/// Simulates the scenario and gives the report as JSON. SystemC elaborates once, so a process can call this
/// once. A stall is part of the report; bad input is refused.
std::string deploy_json(const ScenarioChoice& choice);

/// Figures by name: totals such as `throughput_fps` and `p99_us`, then each model's, as in `camera.p99_us`.
using ScenarioMetrics = std::vector<std::pair<std::string, double>>;

/// The `metrics` of a report from `deploy_json`, in their order. A report of a stall has none.
ScenarioMetrics deploy_metrics(std::string_view report_json);

/// The scenario's file and those that it names: blobs, configs and arrival times.
std::vector<std::string> scenario_files(const ScenarioChoice& choice);

}  // namespace vpu
