#include "sim/session/lone_run.h"
#include <filesystem>
#include "sim/analysis/assumptions.h"
#include "sim/input/parameters.h"
#include "sim/session/explain.h"
#include "sim/session/recorder.h"
#include "sim/session/values/tensor_run.h"

namespace vpu {
namespace {

/// Keeps only latencies, and notes when the run has become a sustained one.
struct RampRecorder : Sink {
    void record(const TaskEvent& /*event*/) override {}
    void record(const BarrierEvent& /*event*/) override {}
    void record(const FifoEvent& /*event*/) override {}
    void record(const InferenceEvent& event) override {
        latencies.push_back(latencies_of(event));
        is_sustained |= event.at_full_clocks && !event.cold;
    }

    bool is_sustained = false;
    std::vector<Latencies> latencies;
};

Scenario counted_loop(Blob& blob, const NpuParameters& chip, int requests, int iterations) {
    Scenario scenario = closed_loop(model_borrowing(blob), chip, requests);
    ArrivalPlan& arrivals = scenario.models.front().arrivals;
    arrivals.count = iterations;
    // Only a run that reaches a sustained state is about that state, and not about how it began.
    if (chip.power.pace == "sustained" && iterations > 3 * requests)
        arrivals.phases = static_cast<int>(scenario.pes.size());
    return scenario;
}

int default_iterations(const RunOptions& options, const PowerParameters& power) {
    if (power.pace == "cold") return options.requests;
    constexpr int jittered_samples = 20;
    const int for_steady_state = options.requests == 1 ? 2 : 6 * options.requests;
    return for_steady_state + (options.jitter_seed ? jittered_samples - 1 : 0);
}

/// What a study needs of thousands of runs, in a fraction of the time of `analyse`.
Analysis sums_of(const RunResult& run) {
    Analysis analysis{.latencies = latencies_of(run.timeline.inference)};
    Assumptions assumptions;
    for (const TaskEvent& task : run.timeline.tasks) {
        add_task(analysis.totals.usage, task);
        assumptions.add(task);
    }
    analysis.notices = assumptions.notices(".");
    return analysis;
}

}  // namespace

Jitter jitter_of(const RunOptions& options) {
    return options.jitter_seed ? Jitter(*options.jitter_seed, options.jitter_spread) : Jitter();
}

Scenario closed_loop(const CompiledModel& model, const NpuParameters& chip, int requests) {
    int tiles = 1;
    for (const Blob* blob : model.blobs()) {
        check_fit(*blob, chip);
        tiles = std::max(tiles, blob->tiles);
    }
    Scenario scenario{.path = model.path, .devices = {{.chip = chip}}};
    Scenario::Stage stage{
        .name = "execute", .kind = Scenario::Stage::Kind::blob, .threads = requests, .model = model};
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
    RunResult result{.requests = options.requests, .iterations = options.iterations};
    if (result.iterations == 0) result.iterations = default_iterations(options, parameters.power);
    result.requests = std::min(result.requests, result.iterations);

    Recorder recorder(result.requests, result.iterations);
    Deployment done = deploy(counted_loop(blob, parameters, result.requests, result.iterations),
                             {&recorder, jitter_of(options), datapath, &options.time_scales});
    result.stall = std::move(done.stall);
    result.chip = std::move(done.first_chip);
    recorder.finish(result);
    return result;
}

std::vector<Latencies> simulate_ramp(Blob& blob, NpuParameters parameters, int requests, int iterations) {
    parameters.power.pace = "cold";
    RampRecorder recorder;
    const Deployment done = deploy(counted_loop(blob, parameters, requests, iterations),
                                   {.sink = &recorder, .has_enough = &recorder.is_sustained});
    if (!done.stall.empty()) refuse("the schedule stalls ({})", done.stall.front());
    return recorder.latencies;
}

BlobResult run_blob(Blob& blob, const Request& request, const RunOptions& options,
                    std::optional<TensorRequest> tensors) {
    const NpuParameters& chip = request.workload.chip;
    const Explanation explanation = request.explains ? explain(blob, chip, options) : Explanation();
    BlobResult result;
    if (tensors) {
        result = simulate_with_tensors(blob, chip, options, std::move(*tensors));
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
