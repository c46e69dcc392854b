#include "sim/analysis/energy.h"

namespace vpu {

double mean_slowdown(const Timeline& timeline) {
    const std::vector<TaskEvent>& tasks = timeline.tasks;
    return tasks.empty() ? 1 : std::midpoint(tasks.front().slowdown, tasks.back().slowdown);
}

Energy static_energy_per_us(const RunResult& run) {
    const double slowdown = mean_slowdown(run.timeline);
    const auto tiles = std::ranges::count(run.chip.engines, EngineKind::dpu, &Engine::kind);
    Energy energy = run.chip.power.of_tiles(static_cast<int>(tiles), from_us(1), slowdown);
    energy.add(run.chip.power.of_shared_blocks(from_us(1), slowdown));
    return energy;
}

void add_energy(const RunResult& run, Analysis& analysis) {
    Totals& totals = analysis.totals;
    for (std::size_t index = 0; index < run.timeline.tasks.size(); ++index) {
        const TaskEvent& task = run.timeline.tasks[index];
        const Energy energy = run.chip.power.of(task);
        totals.energy.add(energy);
        if (analysis.layers.empty()) continue;
        analysis.layers[analysis.labels[index].layer].usage.energy_uj += energy.total_uj();
        std::ranges::lower_bound(totals.engines, task.engine, {}, &EngineUse::engine)->energy_uj +=
            energy.total_uj();
    }
    const Energy per_us = static_energy_per_us(run);
    totals.energy.add(per_us, to_us(analysis.latencies.device));
    totals.usage.energy_uj = totals.energy.total_uj();
    for (Layer& layer : analysis.layers) layer.usage.energy_uj += per_us.total_uj() * to_us(layer.latency);
}

}  // namespace vpu
