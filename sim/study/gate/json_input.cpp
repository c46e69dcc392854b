#include "sim/study/gate/json_input.h"

#include <set>

#include "sim/io/text.h"
#include "sim/study/gate/source.h"

namespace vpu {
namespace {

std::vector<std::string> optional_lines(const Json& object, const std::string& key) {
    return object.value(key, std::vector<std::string>());
}

void add_placement(const Json& package, Measurement& measured) {
    for (const Json& row : list_at(package, "nodes")) {
        if (row.at("device") == "npu") {
            measured.npu_nodes.push_back(node_from(row));
        } else if (row.at("runs").get<bool>()) {
            measured.cpu_nodes.push_back(node_from(row));
        }
    }
    measured.metrics.push_back(
        {std::string(cpu_nodes_metric), static_cast<double>(measured.cpu_nodes.size())});
}

Measurement simulated_measurement(const Json& report) {
    Measurement measured{.description = "saved report",
                         .stall = optional_lines(report, "stall"),
                         .notices = optional_lines(report, "notices")};
    if (report.contains("scenario")) {
        const Json& metrics = report.at("metrics");
        for (const auto& metric : metrics.items())
            measured.metrics.push_back({metric.key(), as_stored(figure_at(metrics, metric.key()))});
        return measured;
    }
    // Reports of the first release have neither, and are of the defaults.
    for (const auto& [key, usual] : {std::pair("harness", "benchmark_app"), std::pair("pace", "sustained")}) {
        const auto own = report.value(Json::json_pointer("/chip") / key, std::string(usual));
        if (own != usual) measured.description += fmt::format(", {} {}", key, own);
    }
    for (const std::string metric :
         {"ttft_ms", "tpot_ms", "token_energy_uj", "encoder_ms", "real_time_factor"}) {
        if (!report.value(metric, Json()).is_null())
            measured.metrics.push_back({metric, as_stored(figure_at(report, metric))});
    }
    if (report.contains("memory_bytes"))
        measured.metrics.push_back({"memory_bytes", figure_at(report["memory_bytes"], "total")});
    for (const std::string level : {"device", "firmware", "end_to_end"})
        measured.metrics.push_back({level + "_us", as_stored(figure_at(report.at("latency_us"), level))});
    measured.metrics.push_back({"throughput_fps", as_stored(figure_at(report, "throughput_fps"))});
    if (report.contains("energy_uj")) {
        measured.metrics.push_back({"energy_uj", as_stored(figure_at(report["energy_uj"], "total"))});
        for (const std::string metric : {"power_w", "area_mm2"})
            measured.metrics.push_back({metric, as_stored(figure_at(report, metric))});
    }
    if (report.contains("nodes")) add_placement(report, measured);
    if (report.contains("measured_us") && !report["measured_us"].is_null()) {
        for (const std::string part : {"cpu", "copies"})
            measured.metrics.push_back(
                {"measured_" + part + "_us", as_stored(figure_at(report["measured_us"], part))});
        measured.metrics.push_back({"measured_total_us", as_stored(figure_at(report, "total_us"))});
    }
    if (report.value("layer_names", "") == "recovered") measured.names = Measurement::Names::recovered;

    std::set<std::string> names;
    for (const Json& row : list_at(report, "layers")) {
        MeasuredLayer& layer = measured.layers.emplace_back(layer_times_from(row));
        if (!names.insert(layer.name).second) refuse("two layers are called {}", in_quotes(layer.name));
        layer.type = row.value("type", "");
        layer.role = role_of_kind(row.value("kind", ""));
        if (row.contains("serves") && !row["serves"].is_null()) row["serves"].get_to(layer.serves);
        if (row.contains("dpu_tasks")) row["dpu_tasks"].get_to(layer.dpu_tasks);
    }
    return measured;
}

}  // namespace

MeasuredLayer::Role role_of_kind(std::string_view kind) {
    using Role = MeasuredLayer::Role;
    if (kind == "input") return Role::input;
    if (kind == "output") return Role::output;
    return kind.starts_with("start") || kind == "management" || kind == "profiling" ? Role::management
                                                                                    : Role::model;
}

MeasuredLayer layer_times_from(const Json& row) {
    return {
        .name = row.at("name").get<std::string>(),
        .dpu_us = figure_at(row, "dpu_us"),
        .shave_us = figure_at(row, "shave_us"),
        .dma_us = figure_at(row, "dma_us"),
        .latency_us = figure_at(row, "latency_us"),
        .energy_uj = row.contains("energy_uj") ? std::optional(figure_at(row, "energy_uj")) : std::nullopt};
}

MeasuredNode node_from(const Json& row) {
    return {row.at("name").get<std::string>(), row.at("type").get<std::string>()};
}

Measurement measurement_from_report(const Json& report) {
    if (const double schema = figure_at(report, "schema"); schema != report_schema)
        refuse("the report has schema {}, and this vpu-sim reads schema {}", schema, report_schema);

    Measurement measured = report.value("measured", false) ? measurement_of(read_board_report(report))
                                                           : simulated_measurement(report);
    for (const Json& output : report.value("/tensors/outputs"_json_pointer, Json::array()))
        measured.output_names.push_back(output.at("name"));
    return measured;
}

}  // namespace vpu
