#include "sim/report/json.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/io/user_text.h"

namespace vpu {
namespace {

using Json = nlohmann::ordered_json;

double to_thousandths(double value) { return std::round(value * 1000) / 1000; }

Json json_of(const TaskCounts& counts) {
    return {{"dma", counts.dma},
            {"dpu_invariants", counts.dpu_invariants},
            {"dpu_variants", counts.dpu_variants},
            {"shave", counts.shave}};
}

Json json_of(const Latencies& latencies) {
    return {{"device", to_us(latencies.device)},
            {"firmware", to_us(latencies.firmware)},
            {"end_to_end", to_us(latencies.end_to_end)}};
}

Json json_of(const std::vector<std::string>& lines) {
    Json array = Json::array();
    for (const std::string& line : lines) array.push_back(valid_utf8(line));
    return array;
}

Json json_of(const Blob& blob) {
    return {{"platform", std::to_string(number(blob.platform))},
            {"tiles", blob.tiles},
            {"compiler_estimate_us", blob.compiler_estimate_us ? Json(*blob.compiler_estimate_us) : Json()},
            {"path", valid_utf8(blob.path)},
            {"network", valid_utf8(blob.network)},
            {"container", blob.container},
            {"batch", blob.batch}};
}

Json json_of(const ChipSummary& chip) {
    return {{"name", valid_utf8(chip.name)},
            {"tiles", chip.tiles},
            {"dpu_clock_mhz", chip.dpu_clock_mhz},
            {"ddr_bandwidth_gb_s", chip.ddr_bandwidth_gb_s},
            {"management", chip.management},
            {"validation", valid_utf8(chip.validation)},
            {"harness", chip.harness},
            {"pace", chip.pace}};
}

Json json_of(const Report& report, const Layer& layer) {
    const Usage& usage = layer.usage;
    Json dpu_tasks = Json::array();
    for (const DpuTaskPlace& place : layer.dpu_tasks) dpu_tasks.push_back({place.tile, place.ordinal});
    return {{"name", valid_utf8(layer.name)},
            {"type", valid_utf8(layer.type)},
            {"start_us", report.us_since_start(layer.start)},
            {"end_us", report.us_since_start(layer.end)},
            {"latency_us", to_us(layer.latency)},
            {"dpu_us", to_us(usage.dpu)},
            {"shave_us", to_us(usage.shave)},
            {"dma_us", to_us(usage.dma)},
            {"bound", layer.bound},
            {"kind", name(layer.kind)},
            {"serves", layer.serves ? Json(valid_utf8(report.analysis.layers[*layer.serves].name)) : Json()},
            {"firmware_us", to_us(usage.firmware)},
            {"stride_penalty_us", to_us(usage.stride_penalty)},
            {"ddr_bytes", usage.ddr_bytes},
            {"macs", usage.macs},
            {"mac_use_percent", to_thousandths(mac_use_percent(usage))},
            {"counts", json_of(usage.counts)},
            {"dpu_tasks", std::move(dpu_tasks)}};
}

Json range_json(const Analysis& analysis) {
    const auto around = [](Picoseconds time, double factor) {
        return Json::array({to_thousandths(to_us(time) / factor), to_thousandths(to_us(time) * factor)});
    };
    return {{"device", around(analysis.latencies.device, analysis.range.device)},
            {"end_to_end", around(analysis.latencies.end_to_end, analysis.range.end_to_end)}};
}

Json latency_items_json(const Report& report) {
    Json items = Json::array();
    for (const LatencyItem& item : latency_items(report))
        items.push_back({{"level", name(item.level)}, {"item", item.item}, {"time_us", to_us(item.time)}});
    return items;
}

Json engines_json(const Report& report) {
    Json engines = Json::array();
    for (const EngineUse& use : report.analysis.totals.engines) {
        engines.push_back({{"name", name(use.engine)},
                           {"tasks", use.tasks},
                           {"busy_us", to_us(use.busy)},
                           {"busy_percent", to_thousandths(report.percent(use.busy))}});
    }
    return engines;
}

Json json_of(const Report& report, const Finding& finding) {
    Json layers = Json::array();
    for (std::size_t i = 0; i < finding.layers.size(); ++i) {
        layers.push_back({{"name", valid_utf8(report.analysis.layers[finding.layers[i]].name)},
                          {"time_us", to_us(finding.layer_times[i])}});
    }
    return {{"kind", finding.kind},
            {"title", finding.title},
            {"time_us", to_us(finding.time)},
            {"saving_us", finding.saving ? Json(to_us(*finding.saving)) : Json()},
            {"advice", finding.advice},
            {"layers", std::move(layers)}};
}

Json tensors_json(const Analysis& analysis, const ValueSummary& values) {
    const auto name_of = [&](LayerIndex layer) { return valid_utf8(analysis.layers[layer].name); };
    Json outputs = Json::array();
    for (const OutputSummary& output : values.outputs) outputs.push_back(output_json(output));
    Json layers = Json::array();
    for (const LayerRange& range : values.ranges) {
        layers.push_back({{"name", name_of(range.layer)},
                          {"quantised", range.quantised},
                          {"values", range.written},
                          {"overflowed", range.overflowed},
                          {"saturated", range.saturated}});
    }
    return {{"outputs", std::move(outputs)},
            {"first_overflow", values.first_overflow ? Json(name_of(*values.first_overflow)) : Json()},
            {"first_underflow", values.first_underflow ? Json(name_of(*values.first_underflow)) : Json()},
            {"layers", std::move(layers)}};
}

Json summary_json(const Report& report) {
    const Totals& totals = report.analysis.totals;
    return {{"schema", report_schema},
            {"blob", json_of(report.blob)},
            {"chip", json_of(report.run.chip)},
            {"latency_us", json_of(report.analysis.latencies)},
            {"range_us", range_json(report.analysis)},
            {"first_latency_us", json_of(report.run.first)},
            {"latency_spread_us",
             {{"inferences", report.run.spread.inferences},
              {"least", json_of(report.run.spread.least)},
              {"mean", json_of(report.run.spread.mean())},
              {"most", json_of(report.run.spread.most)}}},
            {"latency_items", latency_items_json(report)},
            {"throughput_fps", report.run.throughput_fps},
            {"requests", report.run.requests},
            {"iterations", report.run.iterations},
            {"simulated_us", to_us(report.run.simulated)},
            {"counts", json_of(totals.usage.counts)},
            {"engines", engines_json(report)},
            {"macs", totals.usage.macs},
            {"mac_use_percent",
             {{"while_busy", to_thousandths(mac_use_percent(totals.usage))},
              {"overall", to_thousandths(overall_mac_use_percent(report))}}},
            {"moved_bytes",
             {{"ddr_to_cmx", totals.bytes.ddr_to_cmx},
              {"cmx_to_ddr", totals.bytes.cmx_to_ddr},
              {"cmx_to_cmx", totals.bytes.cmx_to_cmx},
              {"ddr_to_ddr", totals.bytes.ddr_to_ddr}}},
            {"barriers",
             {{"peak_in_use", totals.barriers.peak},
              {"programming_us", to_us(totals.barriers.programming)},
              {"programming_on_path_us", to_us(totals.barriers.programming_on_path)}}},
            {"cmx_conflicts_us", to_us(totals.cmx_conflicts)},
            {"assumed_us",
             {{"default_shave_costs", to_us(totals.on_default_shave_costs)},
              {"densities", to_us(totals.on_assumed_densities)},
              {"strided_runs", to_us(totals.on_strided_runs)},
              {"custom_formulas", to_us(totals.on_custom_formulas)}}},
            {"notices", json_of(report.notices())},
            {"stall", json_of(report.run.stall)},
            {"layer_names", report.analysis.named ? "profiled" : "recovered"}};
}

/// In ASCII, so that no name can steer the terminal that shows it.
std::string on_one_line(const Json& value) { return value.dump(-1, ' ', true); }

template <typename Item>
void add_list(std::string& text, const Report& report, const std::string& key,
              const std::vector<Item>& items) {
    text += " \"" + key + "\": [";
    for (const Item& item : items) {
        text += &item == items.data() ? "\n  " : ",\n  ";
        text += on_one_line(json_of(report, item));
    }
    text += "\n ]";
}

}  // namespace

Json output_json(const OutputSummary& output) {
    Json expected;
    if (const auto& error = output.error) {
        expected = {{"matches", error->matches()},
                    {"relative_l2_error", error->relative_l2},
                    {"max_absolute_error", error->max_absolute},
                    {"tolerance", error->tolerance},
                    {"wrong_part", error->wrong_part.empty() ? Json() : Json(error->wrong_part)}};
    }
    return {{"name", valid_utf8(output.name)},
            {"type", output.type},
            {"shape", output.shape},
            {"expected", expected}};
}

// A line for each field, finding and layer, which reads and diffs well.
std::string to_json(const Report& report) {
    Json summary = summary_json(report);
    if (const auto& values = report.analysis.values)
        summary["tensors"] = tensors_json(report.analysis, *values);
    std::string text = "{\n";
    for (const auto& field : summary.items())
        text += " \"" + field.key() + "\": " + on_one_line(field.value()) + ",\n";
    add_list(text, report, "findings", report.analysis.findings);
    text += ",\n";
    add_list(text, report, "layers", report.analysis.layers);
    text += "\n}\n";
    return text;
}

}  // namespace vpu
