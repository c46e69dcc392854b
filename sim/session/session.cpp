#include "sim/session/session.h"

#include <numeric>

#include "models/host/host.h"
#include "models/memory/ddr.h"
#include "models/npu/npu.h"
#include "models/support/error.h"
#include "sim/session/recorder.h"

namespace vpu {
namespace {

/// One blob on one chip, with its memory and its host.
struct Computer {
    Computer(Blob& blob, const NpuParameters& parameters, int requests, int iterations, Sink& sink,
             Jitter jitter = {}, Datapath* datapath = nullptr)
        : path(blob.path),
          npu("npu", parameters, std::vector(std::min(parameters.tiles / blob.tiles, requests), blob.tiles),
              sink, jitter, datapath),
          ddr("ddr", parameters.ddr, blob.ddr),
          host("host", parameters.host,
               {blob.entry, requests, iterations, cargo_of(blob.inputs), cargo_of(blob.outputs),
                phases_of(parameters, requests, iterations)},
               npu.job_scheduler(), sink) {
        npu.ddr_socket().bind(ddr.socket);
    }

    /// Only a run that reaches a sustained state is about that state, and not about how it began.
    [[nodiscard]] int phases_of(const NpuParameters& parameters, int requests, int iterations) const {
        return parameters.power.pace == "sustained" && iterations > 3 * requests
                   ? static_cast<int>(npu.elements().size())
                   : 1;
    }

    /// Says why the schedule stalls, if it does.
    [[nodiscard]] std::vector<std::string> run() const {
        try {
            run_simulation();
        } catch (const ScheduleFault& fault) {
            return {fault.what()};
        } catch (const BadInput& error) {
            refuse_at(path, error);
        }
        if (host.is_done()) return {};
        for (const ProcessingElement& element : npu.elements()) {
            if (auto lines = element.describe_stall(); !lines.empty()) return lines;
        }
        throw std::logic_error("the host waits, and no inference is running");
    }

    std::string path;
    Npu npu;
    Ddr ddr;
    Host host;
};

/// Keeps only latencies, and ends the run once it has become a sustained one.
struct RampRecorder : Sink {
    void record(const TaskEvent& /*event*/) override {}
    void record(const BarrierEvent& /*event*/) override {}
    void record(const FifoEvent& /*event*/) override {}
    void record(const InferenceEvent& event) override {
        latencies.push_back(latencies_of(event));
        if (event.at_full_clocks && !event.cold) host->stop_submitting();
    }

    Host* host = nullptr;
    std::vector<Latencies> latencies;
};

void scale_engines(sc_core::sc_object& block, const TimeScales& scales) {
    if (auto* engine = dynamic_cast<Scalable*>(&block)) engine->scale_times(scales);
    for (sc_core::sc_object* part : block.get_child_objects()) scale_engines(*part, scales);
}

int default_iterations(const RunOptions& options, const PowerParameters& power) {
    if (power.pace == "cold") return options.requests;
    constexpr int jittered_samples = 20;
    const int for_steady_state = options.requests == 1 ? 2 : 6 * options.requests;
    return for_steady_state + (options.jitter_seed ? jittered_samples - 1 : 0);
}

ChipSummary summarise(const NpuParameters& parameters, const ProcessingElement& element) {
    return {.name = parameters.name,
            .validation = parameters.validation,
            .engines = element.engines(),
            .tiles = parameters.tiles,
            .dpu_clock_mhz = parameters.dpu.clock_mhz,
            .ddr_bandwidth_gb_s = parameters.ddr.bandwidth_gb_s,
            .management = std::string(name(element.management())),
            .harness = parameters.host.harness,
            .pace = parameters.power.pace,
            .range = parameters.range};
}

}  // namespace

RunResult simulate(Blob& blob, const NpuParameters& parameters, const RunOptions& options,
                   Datapath* datapath) {
    check_fit(blob, parameters);
    RunResult result{.requests = options.requests, .iterations = options.iterations};
    if (result.iterations == 0) result.iterations = default_iterations(options, parameters.power);
    result.requests = std::min(result.requests, result.iterations);

    Recorder recorder(result.requests, result.iterations);
    const Jitter jitter =
        options.jitter_seed ? Jitter(*options.jitter_seed, options.jitter_spread) : Jitter();
    Computer computer(blob, parameters, result.requests, result.iterations, recorder, jitter, datapath);
    if (!options.time_scales.empty()) scale_engines(computer.npu, options.time_scales);
    result.stall = computer.run();
    result.chip = summarise(parameters, computer.npu.elements()[0]);
    recorder.finish(result);
    return result;
}

std::vector<Latencies> simulate_ramp(Blob& blob, NpuParameters parameters, int requests, int iterations) {
    check_fit(blob, parameters);
    parameters.power.pace = "cold";
    RampRecorder recorder;
    Computer computer(blob, parameters, requests, iterations, recorder);
    recorder.host = &computer.host;
    if (const auto stall = computer.run(); !stall.empty()) refuse("the schedule stalls ({})", stall.front());
    return recorder.latencies;
}

Cargo cargo_of(const std::vector<BlobTensor>& tensors) {
    Cargo cargo;
    for (const BlobTensor& tensor : tensors) {
        if (tensor.holds_weights) continue;
        ++cargo.tensors;
        const auto& given = tensor.given_shape;
        const std::uint64_t bytes =
            given.empty() ? tensor.bytes
                          : std::accumulate(given.begin(), given.end(), std::uint64_t{1} * bits(tensor.type),
                                            std::multiplies()) /
                                8;
        cargo.bytes += bytes;
        if (is_float(tensor.type) && bits(tensor.type) == 16) cargo.half_float_bytes += bytes;
    }
    return cargo;
}

}  // namespace vpu
