#include "sim/session/session.h"

#include <cmath>

#include "sim/input/residents.h"
#include "sim/io/workers.h"
#include "sim/session/generation_run.h"
#include "sim/session/lone_run.h"
#include "sim/session/package_run.h"
#include "sim/session/power_limit.h"

namespace vpu {
namespace {

/// One request at a time, with the CPU's times on one core.
Result sample_of(const CompiledModel& model, const NpuParameters& chip) {
    Result sample =
        simulate_in_worker({.workload = {model, chip}, .options = {.threads = 1}, .analyses = false});
    if (model.is_package && !sample.is_measured()) refuse("{}: {}", model.path, sample.notices.back());
    if (sample.total_time() == 0)
        refuse("{}: it computes nothing, so its requests would take no time", model.path);
    return sample;
}

/// With several requests in flight, a package's parts overlap, which only running them together can show.
double throughput_fps(const Request& request, Result& alone, bool with_cpu) {
    const Picoseconds time = with_cpu ? alone.total_time() : alone.analysis().latencies.end_to_end;
    if (time == 0) return 0;
    if (request.options.requests == 1 || !alone.stall.empty()) return 1e6 / to_us(time);
    const RunResult together = in_worker([&] {
        return simulate_together(request, with_cpu ? alone.cpu_times() : std::vector<Picoseconds>());
    });
    if (!together.stall.empty())
        refuse("{}: a schedule stalls ({})", request.workload.path(), together.stall.front());
    for (const std::string& notice : together.notices) note_once(alone.notices, notice);
    return together.throughput_fps;
}

Result run_scenario(Scenario scenario, const RunOptions& options) {
    check_residents(scenario);
    for (Scenario::Model& model : scenario.models) {
        for (Scenario::Stage& stage : model.stages) {
            if (!stage.model.is_package) continue;
            if (stage.cpu_times.empty())
                stage.cpu_times =
                    sample_of(stage.model, scenario.device_of(stage.pes.front()).chip).cpu_times();
            scenario.notices.push_back(
                fmt::format("{}, {}: The times of its CPU parts and copies are measured on one core of this "
                            "machine, so they differ from run to run.",
                            model.name, stage.name));
        }
    }
    Deployment deployment = deploy(scenario, {.jitter = jitter_of(options)});
    Result result{.notices = deployment.notices, .stall = deployment.stall};
    result.deployment = std::move(deployment);
    return result;
}

Result run_one_blob(const Request& request) {
    Blob& blob = *request.workload.model.parts.front().blob;
    Result result;
    PartResult& part = result.parts.emplace_back();
    BlobResult& own = part.npu.emplace(run_blob(blob, request, request.options, request.tensors));
    part.time = own.analysis.latencies.end_to_end;
    result.throughput_fps = own.run.throughput_fps;
    result.outputs = std::move(own.outputs);
    result.notices = notices_of(blob, own);
    result.stall = own.run.stall;
    return result;
}

Result run_within_power_limit(Request request) {
    const std::vector<std::string> notices = settle_power_limits(request.workload, request.options);
    Result result = simulate(request);
    result.notices.insert(result.notices.end(), notices.begin(), notices.end());
    if (result.deployment) result.deployment->notices = result.notices;
    return result;
}

}  // namespace

Result simulate(const Request& request) {
    if (has_power_limit(request.workload)) return run_within_power_limit(request);
    if (request.workload.scenario) return run_scenario(*request.workload.scenario, request.options);
    if (request.workload.model.plan) return run_generation(request);
    if (!request.workload.model.is_package) return run_one_blob(request);
    Result result = run_package(request);
    result.throughput_fps = throughput_fps(request, result, false);
    if (result.is_measured()) result.measured_throughput_fps = throughput_fps(request, result, true);
    return result;
}

Result simulate_in_worker(const Request& request) {
    return in_worker([&] { return simulate(request); });
}

Scenario scenario_of_model(const Request& request) {
    if (request.workload.model.plan)
        refuse("{}: a model of NPUW takes one request at a time, which 'run' times", request.workload.path());
    constexpr int warm_up_rounds = 3, requests_for_p99 = 120;
    const int requests = request.options.requests;
    const Result alone = sample_of(request.workload.model, request.workload.chip);
    Scenario scenario = closed_loop(request, alone.cpu_times());
    // A request waits for each of the others at most as long as one holds the NPU, or its share of the cores.
    const Picoseconds turn = alone.analysis().latencies.end_to_end +
                             (alone.cpu_time() + alone.copy_time()) / scenario.host_cores.value_or(1);
    const Picoseconds round = from_us(std::ceil(to_us(alone.total_time() + (requests - 1) * turn)));
    scenario.trace_from = warm_up_rounds * round;
    scenario.measured = {scenario.trace_from,
                         scenario.trace_from + divide_up(requests_for_p99, requests) * round};
    scenario.devices.front().name = "npu";
    for (Scenario::Pe& pe : scenario.pes) pe.name = fmt::format("npu_{}", pe.group);
    return scenario;
}

}  // namespace vpu
