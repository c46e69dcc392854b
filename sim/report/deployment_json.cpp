#include <cmath>

#include "sim/report/json.h"

namespace vpu {
namespace {

double tidy(double value) { return std::round(value * 1e6) / 1e6; }

Document samples_json(const TimeSamples& samples) {
    if (samples.empty()) return nullptr;
    return {{"mean", tidy(samples.mean_us())},  {"min", samples.percentile_us(0)},
            {"p50", samples.percentile_us(50)}, {"p95", samples.percentile_us(95)},
            {"p99", samples.percentile_us(99)}, {"max", samples.percentile_us(100)}};
}

Document resource_json(const Resource& resource) {
    return {{"name", resource.name},
            {"kind", resource.kind},
            {"utilisation_percent", tidy(100 * resource.utilisation)}};
}

Document stage_json(const Deployment& deployment, const Scenario::Stage& stage, const StageFigures& figures) {
    return {{"name", stage.name},
            {"kind", name(stage.kind)},
            {"blob", stage.kind == Scenario::Stage::Kind::blob ? Document(stage.model.path) : nullptr},
            {"threads", stage.threads},
            {"served", figures.served},
            {"utilisation_percent", tidy(100 * deployment.resources[figures.resource].utilisation)},
            {"blocked_percent", tidy(100 * figures.blocked)},
            {"wait_us", tidy(figures.mean_wait_us)},
            {"work_us", tidy(figures.mean_work_us)},
            {"device_us",
             stage.kind == Scenario::Stage::Kind::blob ? Document(tidy(figures.mean_device_us)) : nullptr},
            {"queue",
             {{"places", or_null(stage.queue)},
              {"mean", tidy(figures.mean_queue)},
              {"peak", figures.peak_queue},
              {"grows", figures.queue_grows}}}};
}

Document pipeline_json(const Deployment& deployment, const Scenario::Model& model,
                       const ModelFigures& figures) {
    Document stages = Document::array();
    for (std::size_t i = 0; i < model.stages.size(); ++i)
        stages.push_back(stage_json(deployment, model.stages[i], figures.stages[i]));
    return {{"name", model.name},
            {"arrivals", name(model.arrivals.kind)},
            {"priority", model.priority},
            {"deadline_us", model.deadline ? Document(to_us(*model.deadline)) : nullptr},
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

/// After a stall, a device has no figures.
Document device_json(const Scenario::Device& device, const DeviceFigures* figures) {
    Document json{{"name", device.name},
                  {"chip", device.chip.name},
                  {"validation", device.chip.validation},
                  {"tiles", device.chip.tiles},
                  {"dpu_clock_mhz", device.chip.dpu.clock_mhz},
                  {"ddr", device.has_own_ddr ? "own" : "shared"},
                  {"ddr_bandwidth_gb_s", device.chip.ddr.bandwidth_gb_s},
                  {"area_mm2", to_thousandths(area_of(device.chip).total_mm2())}};
    if (figures != nullptr) {
        json.update({{"dpu_clock_mhz", tidy(figures->dpu_clock_mhz)},
                     {"awake_percent", tidy(100 * figures->awake)},
                     {"power_w", tidy(figures->power_w)},
                     {"ddr_power_w", tidy(figures->ddr_power_w)}});
    }
    return json;
}

Document pe_json(const Scenario& scenario, const Deployment& deployment, const Scenario::Pe& pe,
                 const PeFigures& figures) {
    return {{"name", pe.name},
            {"device", scenario.devices[pe.device].name},
            {"tiles", pe.tiles},
            {"inferences", figures.inferences},
            {"switches", figures.switches},
            {"utilisation_percent", tidy(100 * deployment.resources[figures.resource].utilisation)},
            {"executing_percent", tidy(100 * figures.executing)}};
}

/// Tracks of `[start, end, kind, model, request]`, in microseconds from the start of the window.
Document window_json(const ActivityLog& log) {
    Document tracks = Document::array();
    for (const ActivityLog::Track& track : log.tracks)
        tracks.push_back({{"group", track.group}, {"name", track.name}, {"spans", Document::array()}});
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

Document deployment_json(const Report& report) {
    const Scenario& scenario = report.request.workload.scenario.value();
    const Deployment& deployment = report.result.deployment.value();
    const bool stalled = !deployment.stall.empty();
    Document root{
        {"schema", report_schema},
        {"scenario",
         {{"path", scenario.path},
          {"duration_ms", to_us(scenario.measured.to) / 1e3},
          {"warm_up_ms", to_us(scenario.measured.from) / 1e3},
          {"seed", scenario.seed}}},
        {"metrics", Document::object()},
        {"bottleneck", stalled ? Document() : resource_json(deployment.resource_of(deployment.bottleneck))}};
    for (const auto& [metric, value] : deployment.metrics) root["metrics"][metric] = value;
    for (const char* list : {"models", "devices", "pes", "resources"}) root[list] = Document::array();
    for (std::size_t i = 0; i < deployment.models.size(); ++i)
        root["models"].push_back(pipeline_json(deployment, scenario.models[i], deployment.models[i]));
    for (std::size_t i = 0; i < scenario.devices.size(); ++i)
        root["devices"].push_back(
            device_json(scenario.devices[i], stalled ? nullptr : &deployment.devices[i]));
    for (std::size_t i = 0; i < deployment.pes.size(); ++i)
        root["pes"].push_back(pe_json(scenario, deployment, scenario.pes[i], deployment.pes[i]));
    for (const Resource& resource : deployment.resources)
        root["resources"].push_back(resource_json(resource));
    root["stall"] = deployment.stall;
    root["notices"] = deployment.notices;
    return root;
}

Document scenario_page_data(const Report& report) {
    const Deployment& deployment = report.result.deployment.value();
    std::vector<std::vector<double>> percentiles;
    for (const ModelFigures& model : deployment.models) {
        std::vector<double>& curve = percentiles.emplace_back();
        for (int percent = 0; percent <= 100 && !model.latency.empty(); ++percent)
            curve.push_back(model.latency.percentile_us(percent));
    }
    return {{"report", deployment_json(report)},
            {"percentiles", percentiles},
            {"window", window_json(deployment.log)}};
}

}  // namespace vpu
