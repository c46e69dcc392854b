#include "sim/session/session.h"
#include "sim/input/residents.h"
#include "sim/io/workers.h"
#include "sim/session/lone_run.h"
#include "sim/session/package_run.h"

namespace vpu {
namespace {

/// What the CPU spends on each part of a package, copies included.
std::vector<Picoseconds> cpu_times_of(const Result& result) {
    std::vector<Picoseconds> times;
    times.reserve(result.parts.size());
    for (const PartResult& part : result.parts)
        times.push_back(part.in.time + part.out.time + (part.npu ? 0 : part.time.value_or(0)));
    return times;
}

/// One request at a time, with the CPU's times on one core.
Result sample_of(const CompiledModel& model, const NpuParameters& chip) {
    Result sample =
        simulate_in_worker({.workload = {model, chip}, .options = {.threads = 1}, .analyses = false});
    if (model.is_package && !sample.is_measured()) refuse("{}: {}", model.path, sample.notices.back());
    if (sample.total_time() == 0)
        refuse("{}: it computes nothing, so its requests would take no time", model.path);
    return sample;
}

Picoseconds time_alone(const Result& alone, bool with_cpu) {
    return with_cpu ? alone.total_time() : alone.analysis().latencies.end_to_end;
}

/// A closed loop that is long enough for `rounds` steady rounds of its requests.
Scenario timed_loop(const Request& request, const Result& alone, bool with_cpu, int rounds) {
    constexpr int warm_up_rounds = 3;
    Scenario scenario = closed_loop(request.workload.model, request.workload.chip, request.options.requests);
    // A request waits for each of the others at most as long as one holds the NPU, or its share of the cores.
    Picoseconds turn = time_alone(alone, false);
    if (with_cpu && request.workload.model.is_package) {
        scenario.host_cores = std::max(available_cores() / std::max(request.options.threads, 1), 1);
        scenario.models.front().stages.front().cpu_times = cpu_times_of(alone);
        turn += (alone.cpu_time() + alone.copy_time()) / *scenario.host_cores;
    }
    const Picoseconds round = time_alone(alone, with_cpu) + (request.options.requests - 1) * turn;
    scenario.measured = {warm_up_rounds * round, (warm_up_rounds + rounds) * round};
    scenario.trace_from = scenario.measured.from;
    return scenario;
}

/// With several requests in flight, a package's parts overlap, which only running them together can show.
double throughput_fps(const Request& request, const Result& alone, bool with_cpu) {
    constexpr int rounds = 8;
    const Picoseconds time = time_alone(alone, with_cpu);
    if (time == 0) return 0;
    if (request.options.requests == 1 || !alone.stall.empty()) return 1e6 / to_us(time);
    return in_worker([&] {
        const Scenario loop = timed_loop(request, alone, with_cpu, rounds);
        const Deployment loaded = deploy(loop, {.jitter = jitter_of(request.options)});
        if (!loaded.stall.empty()) refuse("{}: a schedule stalls ({})", loop.path, loaded.stall.front());
        return 1e6 * request.options.requests / loaded.models.front().latency.mean_us();  // Little's law
    });
}

Result run_scenario(Scenario scenario, const RunOptions& options) {
    check_residents(scenario);
    for (Scenario::Model& model : scenario.models) {
        for (Scenario::Stage& stage : model.stages) {
            if (!stage.model.is_package) continue;
            if (stage.cpu_times.empty())
                stage.cpu_times =
                    cpu_times_of(sample_of(stage.model, scenario.device_of(stage.pes.front()).chip));
            scenario.notices.push_back(
                fmt::format("{}, {}: The times of its CPU parts and copies are measured on one core of this "
                            "machine, so they "
                            "differ from run to run.",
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

}  // namespace

Result simulate(const Request& request) {
    if (request.workload.scenario) return run_scenario(*request.workload.scenario, request.options);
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
    constexpr int requests_for_p99 = 120;
    const Result alone = sample_of(request.workload.model, request.workload.chip);
    Scenario scenario =
        timed_loop(request, alone, true, divide_up(requests_for_p99, request.options.requests));
    scenario.devices.front().name = "npu";
    for (Scenario::Pe& pe : scenario.pes) pe.name = fmt::format("npu_{}", pe.group);
    return scenario;
}

}  // namespace vpu
