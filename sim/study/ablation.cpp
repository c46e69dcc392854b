#include "sim/study/ablation.h"

#include "sim/session/session.h"

namespace vpu::compiler {
namespace {

PassChoice with_switched(PassChoice passes, const Pass& pass) {
    if (passes.runs(pass)) {
        passes.disabled.emplace(pass.name);
    } else {
        passes.disabled.erase(std::string(pass.name));
        passes.enabled.emplace(pass.name);
    }
    return passes;
}

Picoseconds device_latency(const Network& network, const Target& target, const PassChoice& passes) {
    const std::string image = compile(network, target, passes);
    const Result result =
        simulate({.workload = {model_of(load_blob({image.begin(), image.end()}, network.name)), target.chip},
                  .analyses = false});
    if (!result.stall.empty()) refuse("the schedule stalls ({})", result.stall.front());
    return result.analysis().latencies.device;
}

}  // namespace

Ablation ablate(const Source& source, const Target& target, const PassChoice& passes) {
    const Network network = lower_model(source, passes).network;
    const std::vector<LevelPass> all = all_passes();
    auto latencies = in_workers(all.size() + 1, [&](std::size_t index) {
        if (index == all.size()) return device_latency(network, target, passes);
        const PassChoice switched = with_switched(passes, all[index].pass);
        if (all[index].level < Level::instructions) return device_latency(network, target, switched);
        return device_latency(lower_model(source, switched).network, target, switched);
    });
    const Picoseconds as_chosen = latencies.back().get();
    latencies.pop_back();
    return {as_chosen, std::move(latencies)};
}

}  // namespace vpu::compiler
