#include "sim/gate/source.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "sim/deploy/deploy.h"
#include "sim/gate/json_input.h"
#include "sim/io/text_file.h"
#include "sim/package/package_output.h"
#include "sim/report/json.h"
#include "sim/session/session.h"
#include "sim/study/workers.h"

namespace vpu {
namespace {

std::string simulated_report(const BlobRun& run) {
    if (run.is_scenario) return deploy_json({run.path, run.config});
    if (!run.index && is_package(run.path)) {
        if (run.requests > 1) refuse_for_package("--requests");
        const Package package = read_package(run.path);
        return package_json(
            package_report(run_package(package, {.config = run.config, .measures_cpu = run.measures_cpu})));
    }
    Blob blob = load_blob(run.path, run.index);
    const RunResult result =
        simulate(blob, load_parameters(blob.platform, config_for_file(run.path, run.config)),
                 {.requests = run.requests});
    std::string report = to_json({blob, result, analyse(blob, result)});
    if (!is_package(run.path)) return report;
    // One part of a package gets faster too when it loses nodes to the CPU.
    PackageReport with_nodes = PackageReport::parse(report);
    with_nodes["nodes"] = package_contents(read_package(run.path))["nodes"];
    return package_json(with_nodes);
}

Measurement measurement_from_deployment(const std::string& text) {
    const nlohmann::json report = nlohmann::json::parse(text);
    Measurement measured{.stall = report.at("stall").get<std::vector<std::string>>(),
                         .notices = report.at("notices").get<std::vector<std::string>>()};
    for (const auto& [metric, value] : deploy_metrics(text))
        measured.metrics.push_back({metric, as_stored(value)});
    return measured;
}

std::string describe_run(const BlobRun& run) {
    std::vector<std::string> settings = run.config.overrides;
    // Without its folder, so that a baseline reads the same wherever it was written.
    const std::string config = std::filesystem::path(run.config.name_or_file).filename();
    if (!config.empty()) settings.insert(settings.begin(), "config " + config);
    if (run.requests > 1) settings.push_back(fmt::format("{} requests", run.requests));
    if (settings.empty()) return "simulated with the defaults";
    return fmt::format("simulated with {}", fmt::join(settings, ", "));
}

}  // namespace

std::vector<RunOutcome> measure_blobs(const std::vector<BlobRun>& runs) {
    std::vector<RunOutcome> outcomes(runs.size());
    run_in_workers(
        runs.size(), available_cores(), [&](std::size_t i) { return simulated_report(runs[i]); },
        [&](std::size_t i, const WorkerResult& result) {
            if (!result.ok) {
                outcomes[i].error = result.text;
                return;
            }
            outcomes[i].measurement = runs[i].is_scenario
                                          ? measurement_from_deployment(result.text)
                                          : read_json(result.text, runs[i].path, measurement_from_report);
            outcomes[i].measurement.description = describe_run(runs[i]);
        });
    return outcomes;
}

std::vector<std::string> inputs_of(const BlobRun& run) {
    try {
        if (run.is_scenario) return scenario_files({run.path, run.config});
    } catch (const BadInput&) {
        return {run.path};  // its own run reports the fault, and the others go on
    }
    return {run.path, run.config.name_or_file};
}

bool holds_json(const std::string& path) {
    std::error_code ignored;
    if (path == "-" || std::filesystem::is_fifo(path, ignored)) return true;
    if (!std::filesystem::is_regular_file(path, ignored)) return false;
    std::string head(256, ' ');
    std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
    if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff") || head.starts_with("\xef\xbb\xbf"))
        return true;
    const std::size_t first = head.find_first_not_of(" \t\r\n");
    return first != std::string::npos && (head[first] == '{' || head[first] == '[') &&
           head.find('\0') == std::string::npos;
}

Measurement read_measurement(const std::string& path) {
    return read_json(read_text_file(path), path, [](const nlohmann::json& root) {
        if (root.is_array() || root.contains("traceEvents")) return measurement_from_intel_trace(root);
        if (!root.contains("schema") || !root.contains("latency_us"))
            refuse("this JSON is neither a report of 'run --json' nor a Trace Event file");
        return measurement_from_report(root);
    });
}

}  // namespace vpu
