#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/deploy/deployment_output.h"
#include "sim/report/page/scenario_page.h"

namespace vpu {
namespace {

using DeployJson = nlohmann::ordered_json;

constexpr int deployment_schema = 1;

double tidy(double value) { return std::round(value * 1e6) / 1e6; }

std::string dumped(const DeployJson& json, int indent) {
    return json.dump(indent, ' ', true, DeployJson::error_handler_t::replace) + '\n';
}

DeployJson samples_json(const TimeSamples& samples) {
    if (samples.empty()) return nullptr;
    return {{"mean", tidy(samples.mean_us())},  {"min", samples.percentile_us(0)},
            {"p50", samples.percentile_us(50)}, {"p95", samples.percentile_us(95)},
            {"p99", samples.percentile_us(99)}, {"max", samples.percentile_us(100)}};
}

DeployJson resource_json(const Resource& resource) {
    return {{"name", resource.name},
            {"kind", resource.kind},
            {"utilisation_percent", tidy(100 * resource.utilisation)}};
}

DeployJson stage_json(const Deployment& deployment, const Scenario::Stage& stage,
                      const StageFigures& figures) {
    return {{"name", stage.name},
            {"kind", name(stage.kind)},
            {"blob", stage.blob ? DeployJson(stage.blob_path) : nullptr},
            {"threads", stage.threads},
            {"served", figures.served},
            {"utilisation_percent", tidy(100 * deployment.resources[figures.resource].utilisation)},
            {"blocked_percent", tidy(100 * figures.blocked)},
            {"wait_us", tidy(figures.mean_wait_us)},
            {"work_us", tidy(figures.mean_work_us)},
            {"device_us", stage.blob ? DeployJson(tidy(figures.mean_device_us)) : nullptr},
            {"queue",
             {{"places", stage.queue ? DeployJson(*stage.queue) : nullptr},
              {"mean", tidy(figures.mean_queue)},
              {"peak", figures.peak_queue},
              {"grows", figures.queue_grows}}}};
}

DeployJson model_json(const Deployment& deployment, const Scenario::Model& model,
                      const ModelFigures& figures) {
    DeployJson stages = DeployJson::array();
    for (std::size_t i = 0; i < model.stages.size(); ++i)
        stages.push_back(stage_json(deployment, model.stages[i], figures.stages[i]));
    return {{"name", model.name},
            {"arrivals", name(model.arrivals.kind)},
            {"priority", model.priority},
            {"deadline_us", model.deadline ? DeployJson(to_us(*model.deadline)) : nullptr},
            {"arrived", figures.arrived},
            {"completed", figures.completed},
            {"dropped", figures.dropped},
            {"unfinished", figures.unfinished},
            {"missed_deadlines", figures.missed_deadlines},
            {"overloaded", figures.is_overloaded()},
            {"throughput_fps", tidy(figures.throughput_fps)},
            {"latency_us", samples_json(figures.latency)},
            {"queueing_us", samples_json(figures.queueing)},
            {"bottleneck", resource_json(deployment.resource_of(figures.bottleneck))},
            {"stages", stages}};
}

DeployJson device_json(const Scenario::Device& device) {
    return {{"name", device.name},
            {"chip", device.chip.name},
            {"validation", device.chip.validation},
            {"tiles", device.chip.tiles},
            {"dpu_clock_mhz", device.chip.dpu.clock_mhz},
            {"ddr", device.has_own_ddr ? "own" : "shared"},
            {"ddr_bandwidth_gb_s", device.chip.ddr.bandwidth_gb_s}};
}

DeployJson pe_json(const Deployment& deployment, const Scenario::Pe& pe, const PeFigures& figures) {
    return {{"name", pe.name},
            {"device", deployment.scenario.devices[pe.device].name},
            {"tiles", pe.tiles},
            {"inferences", figures.inferences},
            {"switches", figures.switches},
            {"utilisation_percent", tidy(100 * deployment.resources[figures.resource].utilisation)},
            {"executing_percent", tidy(100 * figures.executing)}};
}

DeployJson deployment_json(const Deployment& deployment) {
    const Scenario& scenario = deployment.scenario;
    const bool stalled = !deployment.stall.empty();
    DeployJson root{{"schema", deployment_schema},
                    {"scenario",
                     {{"path", scenario.path},
                      {"duration_ms", to_us(scenario.measured.to) / 1e3},
                      {"warm_up_ms", to_us(scenario.measured.from) / 1e3},
                      {"seed", scenario.seed}}},
                    {"metrics", DeployJson::object()},
                    {"bottleneck",
                     stalled ? DeployJson() : resource_json(deployment.resource_of(deployment.bottleneck))}};
    for (const auto& [metric, value] : metrics_of(deployment)) root["metrics"][metric] = tidy(value);
    for (const char* list : {"models", "devices", "pes", "resources"}) root[list] = DeployJson::array();
    for (std::size_t i = 0; i < deployment.models.size(); ++i)
        root["models"].push_back(model_json(deployment, scenario.models[i], deployment.models[i]));
    for (const Scenario::Device& device : scenario.devices) root["devices"].push_back(device_json(device));
    for (std::size_t i = 0; i < deployment.pes.size(); ++i)
        root["pes"].push_back(pe_json(deployment, scenario.pes[i], deployment.pes[i]));
    for (const Resource& resource : deployment.resources)
        root["resources"].push_back(resource_json(resource));
    root["stall"] = deployment.stall;
    root["notices"] = deployment.notices;
    return root;
}

/// Tracks of `[start, end, kind, model, request]`, in microseconds from the start of the window.
DeployJson window_json(const ActivityLog& log) {
    DeployJson tracks = DeployJson::array();
    for (const ActivityLog::Track& track : log.tracks)
        tracks.push_back({{"group", track.group}, {"name", track.name}, {"spans", DeployJson::array()}});
    const auto within = [&](Picoseconds time) {
        return to_us(std::clamp(time, log.from, log.until) - log.from);
    };
    for (const ActivityLog::Activity& activity : log.activities) {
        if (activity.kind == ActivityLog::Kind::request) continue;
        tracks[activity.track]["spans"].push_back({within(activity.start), within(activity.end),
                                                   name(activity.kind), activity.model, activity.request});
    }
    return {{"from_us", to_us(log.from)}, {"length_us", to_us(log.until - log.from)}, {"tracks", tracks}};
}

}  // namespace

std::string to_json(const Deployment& deployment) { return dumped(deployment_json(deployment), 1); }

std::string to_html(const Deployment& deployment) {
    std::vector<std::vector<double>> percentiles;
    for (const ModelFigures& model : deployment.models) {
        std::vector<double>& curve = percentiles.emplace_back();
        for (int percent = 0; percent <= 100 && !model.latency.empty(); ++percent)
            curve.push_back(model.latency.percentile_us(percent));
    }
    return make_scenario_page(dumped({{"report", deployment_json(deployment)},
                                      {"percentiles", percentiles},
                                      {"window", window_json(deployment.log)}},
                                     -1));
}

ScenarioMetrics deploy_metrics(std::string_view report_json) {
    const DeployJson report = DeployJson::parse(report_json);
    ScenarioMetrics metrics;
    for (const auto& metric : report.at("metrics").items())
        metrics.emplace_back(metric.key(), metric.value().get<double>());
    return metrics;
}

}  // namespace vpu
