#include "sim/session/lone_run.h"

#include <filesystem>

#include "sim/analysis/assumptions.h"
#include "sim/analysis/energy.h"
#include "sim/input/parameters.h"
#include "sim/io/workers.h"
#include "sim/session/explain.h"
#include "sim/session/recorder.h"
#include "sim/session/values/tensor_run.h"

namespace vpu {
namespace {

int default_iterations(const RunOptions& options, const PowerParameters& power) {
    if (power.pace == "cold") return options.requests;
    constexpr int jittered_samples = 20;
    const int for_steady_state = options.requests == 1 ? 2 : 6 * options.requests;
    return for_steady_state + (options.jitter_seed ? jittered_samples - 1 : 0);
}

/// With the iterations filled in, and no more requests than those.
RunOptions settled(RunOptions options, const PowerParameters& power) {
    if (options.iterations == 0) options.iterations = default_iterations(options, power);
    options.requests = std::min(options.requests, options.iterations);
    return options;
}

Scenario counted_loop(const Request& request, const std::vector<Picoseconds>& cpu_times) {
    Scenario scenario = closed_loop(request, cpu_times);
    ArrivalPlan& arrivals = scenario.models.front().arrivals;
    arrivals.count = request.options.iterations;
    // Only a run that reaches a sustained state is about that state, and not about how it began.
    if (request.workload.chip.power.pace == "sustained" &&
        arrivals.count > std::int64_t{3} * arrivals.in_flight)
        arrivals.phases = static_cast<int>(scenario.pes.size());
    return scenario;
}

/// The recorder takes a blob's every event, and of a package only its requests.
RunResult record(Request request, const std::vector<Picoseconds>& cpu_times, Datapath* datapath) {
    const RunOptions& options = request.options = settled(request.options, request.workload.chip.power);
    const CompiledModel& model = request.workload.model;
    Recorder recorder(options.requests, options.iterations,
                      model.is_package ? nullptr : model.blobs().front());
    Instruments instruments{&recorder, jitter_of(options), datapath, &options.time_scales};
    if (model.is_package) {
        instruments.sink = nullptr;
        instruments.on_request = [&](const InferenceEvent& whole) {
            recorder.record(whole);
            return true;
        };
    }
    Deployment done = deploy(counted_loop(request, cpu_times), instruments);
    RunResult result{.chip = std::move(done.first_chip),
                     .requests = options.requests,
                     .iterations = options.iterations,
                     .stall = std::move(done.stall)};
    recorder.finish(result);
    const double slowdown = mean_slowdown(result.timeline);
    result.chip.dpu_clock_mhz = result.chip.power.dpu_clock_mhz(slowdown);
    result.chip.volts = result.chip.power.volts(slowdown);
    return result;
}

/// What a study needs of thousands of runs, in a fraction of the time of `analyse`.
Analysis sums_of(const RunResult& run) {
    Analysis analysis{.latencies = latencies_of(run.timeline.inference)};
    Assumptions assumptions;
    for (const TaskEvent& task : run.timeline.tasks) {
        add_task(analysis.totals.usage, task);
        assumptions.add(task);
    }
    add_energy(run, analysis);
    analysis.notices = assumptions.notices(".");
    return analysis;
}

}  // namespace

Jitter jitter_of(const RunOptions& options) {
    return options.jitter_seed ? Jitter(*options.jitter_seed, options.jitter_spread) : Jitter();
}

Picoseconds time_on_tiles(const Latencies& alone, const NpuParameters& chip) {
    return alone.firmware - from_us(chip.host.kernel_driver.both_ways_us() + chip.power.wake_us);
}

Scenario closed_loop(const Request& request, const std::vector<Picoseconds>& cpu_times) {
    const auto& [model, chip, no_scenario] = request.workload;
    const int requests = request.options.requests;
    int tiles = 1;
    for (const Blob* blob : model.blobs()) {
        check_fit(*blob, chip);
        tiles = std::max(tiles, blob->tiles);
    }
    Scenario scenario{.path = model.path, .devices = {{.chip = chip}}};
    if (!cpu_times.empty())
        scenario.host_cores = std::max(available_cores() / std::max(request.options.threads, 1), 1);
    Scenario::Stage stage{.name = "execute",
                          .kind = Scenario::Stage::Kind::blob,
                          .threads = requests,
                          .model = model,
                          .cpu_times = cpu_times};
    for (int group = 0; group < std::min(chip.tiles / tiles, requests); ++group) {
        scenario.pes.push_back({.group = group, .tiles = tiles});
        stage.pes.push_back(group);
    }
    scenario.models.push_back({.name = std::filesystem::path(model.path).stem(),
                               .arrivals = {.in_flight = requests},
                               .stages = {std::move(stage)}});
    return scenario;
}

RunResult simulate(Blob& blob, const NpuParameters& parameters, const RunOptions& options,
                   Datapath* datapath) {
    return record({{model_borrowing(blob), parameters}, options}, {}, datapath);
}

RunResult simulate_together(const Request& request, const std::vector<Picoseconds>& cpu_times) {
    return record({request.workload, request.options}, cpu_times, nullptr);
}

std::vector<Latencies> simulate_ramp(Request request, const std::vector<Picoseconds>& cpu_times) {
    request.workload.chip.power.pace = "cold";
    std::vector<Latencies> latencies;
    const Deployment done =
        deploy(counted_loop(request, cpu_times), {.on_request = [&](const InferenceEvent& whole) {
                   latencies.push_back(latencies_of(whole));
                   return whole.cold;
               }});
    if (!done.stall.empty()) refuse("the schedule stalls ({})", done.stall.front());
    return latencies;
}

BlobResult run_blob(Blob& blob, const Request& request, const RunOptions& options,
                    const std::optional<TensorRequest>& tensors) {
    const NpuParameters& chip = request.workload.chip;
    const Explanation explanation = request.explains ? explain(blob, chip, options) : Explanation();
    BlobResult result;
    if (tensors) {
        result = simulate_with_tensors(blob, chip, options, *tensors);
    } else {
        result.run = simulate_at_given_shapes(blob, chip, options);
        result.analysis = request.analyses ? analyse(blob, result.run) : sums_of(result.run);
    }
    explanation.add_to(result.analysis, blob);
    if (options.iterations != 0 && options.iterations <= options.requests) {
        result.analysis.notices.push_back(fmt::format(
            "With --iterations {} and --requests {}, no request runs twice, so the figures are those "
            "of a cold start and not of a steady state.",
            options.iterations, options.requests));
    }
    return result;
}

std::vector<std::string> notices_of(const Blob& blob, const BlobResult& result) {
    std::vector<std::string> all = blob.notices;
    all.insert(all.end(), result.run.notices.begin(), result.run.notices.end());
    all.insert(all.end(), result.analysis.notices.begin(), result.analysis.notices.end());
    return all;
}

}  // namespace vpu
