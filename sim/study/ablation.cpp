#include "sim/study/ablation.h"

#include "sim/compiler/driver/search.h"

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

Picoseconds latency_of(const Network& network, const Target& target, const PassChoice& passes) {
    return device_latency(compile(network, target, passes), network.name, target.chip);
}

}  // namespace

Ablation ablate(const Source& source, const Target& target, const PassChoice& passes) {
    const Network network = lower_model(source, passes).network;
    const std::vector<LevelPass> all = all_passes();
    auto latencies = in_workers(all.size() + 1, [&](std::size_t index) {
        if (index == all.size()) return latency_of(network, target, passes);
        const PassChoice switched = with_switched(passes, all[index].pass);
        if (all[index].level < Level::instructions) return latency_of(network, target, switched);
        return latency_of(lower_model(source, switched).network, target, switched);
    });
    const Picoseconds as_chosen = latencies.back().get();
    latencies.pop_back();
    return {as_chosen, std::move(latencies)};
}

}  // namespace vpu::compiler
