#include <cmath>

#include "sim/io/text.h"
#include "sim/session/deployment.h"

namespace vpu {
namespace {

Metrics model_metrics(const ModelFigures& model) {
    Metrics metrics{{"throughput_fps", model.throughput_fps},
                    {"missed_deadlines", static_cast<double>(model.missed_deadlines)},
                    {"dropped", static_cast<double>(model.dropped)},
                    {"overloaded", model.is_overloaded() ? 1.0 : 0.0}};
    if (model.completed == 0) return metrics;
    metrics.insert(metrics.end(), {{"mean_us", model.latency.mean_us()},
                                   {"p50_us", model.latency.percentile_us(50)},
                                   {"p95_us", model.latency.percentile_us(95)},
                                   {"p99_us", model.latency.percentile_us(99)},
                                   {"max_us", model.latency.percentile_us(100)},
                                   {"queueing_us", model.queueing.mean_us()}});
    return metrics;
}

}  // namespace

Metrics metrics_of(const Scenario& scenario, const Deployment& deployment) {
    Metrics totals;
    Metrics each;
    std::int64_t completed = 0;
    for (std::size_t model = 0; model < deployment.models.size(); ++model) {
        const Metrics own = model_metrics(deployment.models[model]);
        if (model == 0) totals.resize(own.size());
        totals.resize(std::min(totals.size(), own.size()));
        for (std::size_t i = 0; i < totals.size(); ++i) {
            const auto& [metric, value] = own[i];
            const double others = totals[i].value;
            totals[i] = {metric, metric.ends_with("_us") ? std::max(others, value) : others + value};
        }
        for (const auto& [metric, value] : own)
            each.push_back({fold_name(scenario.models[model].name) + '.' + metric, value});
        completed += deployment.models[model].completed;
    }
    double power_w = 0, ddr_power_w = 0, area_mm2 = 0;
    for (const DeviceFigures& device : deployment.devices) {
        power_w += device.power_w;
        ddr_power_w += device.ddr_power_w;
    }
    for (const Scenario::Device& device : scenario.devices) area_mm2 += area_of(device.chip).total_mm2();
    if (const auto requests = static_cast<double>(completed); completed > 0) {
        totals.push_back({"ddr_bytes", std::round(deployment.ddr_bytes / requests)});
        totals.push_back(
            {"energy_uj", (power_w + ddr_power_w) * to_us(scenario.measured.length()) / requests});
    }
    totals.insert(totals.end(), {{"power_w", power_w}, {"ddr_power_w", ddr_power_w}, {"area_mm2", area_mm2}});
    totals.insert(totals.end(), each.begin(), each.end());
    for (Metric& metric : totals) metric.value = std::round(metric.value * 1e6) / 1e6;
    return totals;
}

}  // namespace vpu
