#include "sim/session/session.h"

#include "models/host/host.h"
#include "models/memory/ddr.h"
#include "models/npu/npu.h"
#include "models/support/error.h"
#include "sim/session/recorder.h"

namespace vpu {
namespace {

std::vector<std::string> run_to_the_end(const Npu& npu, const Host& host) {
    try {
        run_simulation();
    } catch (const ScheduleFault& fault) {
        return {fault.what()};
    }
    if (host.is_done()) return {};
    for (const ProcessingElement& element : npu.elements()) {
        if (auto lines = element.describe_stall(); !lines.empty()) return lines;
    }
    throw std::logic_error("the host waits, and no inference is running");
}

void scale_engines(sc_core::sc_object& block, const TimeScales& scales) {
    if (auto* engine = dynamic_cast<Scalable*>(&block)) engine->scale_times(scales);
    for (sc_core::sc_object* part : block.get_child_objects()) scale_engines(*part, scales);
}

int default_iterations(const RunOptions& options) {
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
            .management = std::string(name(element.management()))};
}

}  // namespace

RunResult simulate(Blob& blob, const NpuParameters& parameters, const RunOptions& options,
                   Datapath* datapath) {
    check_fit(blob, parameters);
    RunResult result{.requests = options.requests, .iterations = options.iterations};
    if (result.iterations == 0) result.iterations = default_iterations(options);
    result.requests = std::min(result.requests, result.iterations);
    const int side_by_side = std::min(parameters.tiles / blob.tiles, result.requests);

    Recorder recorder(result.requests, result.iterations);
    const Jitter jitter =
        options.jitter_seed ? Jitter(*options.jitter_seed, options.jitter_spread) : Jitter();
    Npu npu("npu", parameters, std::vector(side_by_side, blob.tiles), recorder, jitter, datapath);
    Ddr ddr("ddr", parameters.ddr, blob.ddr);
    Host host("host", parameters.host, {blob.entry, result.requests, result.iterations}, npu.job_scheduler(),
              recorder);
    npu.ddr_socket().bind(ddr.socket);
    if (!options.time_scales.empty()) scale_engines(npu, options.time_scales);

    try {
        result.stall = run_to_the_end(npu, host);
    } catch (const BadInput& error) {
        refuse_at(blob.path, error);
    }
    result.chip = summarise(parameters, npu.elements().front());
    recorder.finish(result);
    return result;
}

}  // namespace vpu
