#include "sim/study/gate/measurement.h"

#include <algorithm>
#include <cmath>

namespace vpu {

std::optional<double> find_metric(const Metrics& metrics, std::string_view name) {
    const auto found = std::ranges::find(metrics, name, &Metric::name);
    return found == metrics.end() ? std::nullopt : std::optional(found->value);
}

bool more_is_better(std::string_view metric) { return metric.ends_with("_fps"); }

double as_stored(double value) { return std::round(value * 1000) / 1000 + 0.0; }  // + 0.0 turns -0 into 0

Metrics MeasuredLayer::metrics() const {
    Metrics all{{"busy_us", as_stored(as_stored(dpu_us) + as_stored(shave_us) + as_stored(dma_us))},
                {"dpu_us", as_stored(dpu_us)},
                {"shave_us", as_stored(shave_us)},
                {"dma_us", as_stored(dma_us)}};
    if (busy_us) all = {{"busy_us", as_stored(*busy_us)}};
    if (latency_us) all.push_back({"latency_us", as_stored(*latency_us)});
    if (energy_uj) all.push_back({"energy_uj", as_stored(*energy_uj)});
    return all;
}

void MeasuredLayer::add_times(const MeasuredLayer& other) {
    dpu_us += other.dpu_us;
    shave_us += other.shave_us;
    dma_us += other.dma_us;
    if (other.busy_us) busy_us = busy_us.value_or(0) + *other.busy_us;
    if (other.latency_us) latency_us = latency_us.value_or(0) + *other.latency_us;
    if (other.energy_uj) energy_uj = energy_uj.value_or(0) + *other.energy_uj;
}

}  // namespace vpu
