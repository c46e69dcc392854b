#include "sim/report/json.h"

#include "sim/report/roll_up.h"

namespace vpu {
namespace {

Document json_of(const TaskCounts& counts) {
    return {{"dma", counts.dma},
            {"dpu_invariants", counts.dpu_invariants},
            {"dpu_variants", counts.dpu_variants},
            {"shave", counts.shave}};
}

Document json_of(const Blob& blob, const std::string& path) {
    return {{"platform", std::to_string(number(blob.platform))},
            {"tiles", blob.tiles},
            {"compiler_estimate_us", or_null(blob.compiler_estimate_us)},
            {"path", path},
            {"network", blob.network},
            {"container", blob.container},
            {"batch", blob.batch}};
}

Document json_of(const ChipSummary& chip) {
    return {{"name", chip.name},
            {"tiles", chip.tiles},
            {"dpu_clock_mhz", chip.dpu_clock_mhz},
            {"volts", to_thousandths(chip.volts)},
            {"ddr_bandwidth_gb_s", chip.ddr_bandwidth_gb_s},
            {"management", chip.management},
            {"validation", chip.validation},
            {"harness", chip.harness},
            {"pace", chip.pace}};
}

Document json_of(const Board& board) {
    return {{"name", board.name},     {"platform", board.platform},
            {"tiles", board.tiles},   {"cpu", board.cpu},
            {"os", board.os},         {"openvino", board.openvino},
            {"driver", board.driver}, {"virtual", board.is_virtual}};
}

Document json_of(const Report& report, const Layer& layer) {
    const Usage& usage = layer.usage;
    Document dpu_tasks = Document::array();
    for (const DpuTaskPlace& place : layer.dpu_tasks) dpu_tasks.push_back({place.tile, place.ordinal});
    return {
        {"name", layer.name},
        {"type", layer.type},
        {"start_us", report.us_since_start(layer.start)},
        {"end_us", report.us_since_start(layer.end)},
        {"latency_us", to_us(layer.latency)},
        {"dpu_us", to_us(usage.dpu)},
        {"shave_us", to_us(usage.shave)},
        {"dma_us", to_us(usage.dma)},
        {"bound", layer.bound},
        {"kind", name(layer.kind)},
        {"serves", layer.serves ? Document(report.result.analysis().layers[*layer.serves].name) : Document()},
        {"firmware_us", to_us(usage.firmware)},
        {"stride_penalty_us", to_us(usage.stride_penalty)},
        {"ddr_bytes", usage.ddr_bytes},
        {"macs", usage.macs},
        {"mac_use_percent", to_thousandths(mac_use_percent(usage))},
        {"energy_uj", usage.energy_uj},
        {"counts", json_of(usage.counts)},
        {"dpu_tasks", std::move(dpu_tasks)}};
}

Document range_json(const Result& result, Level level) {
    const auto [low_us, high_us] = result.range_us(level);
    return {to_thousandths(low_us), to_thousandths(high_us)};
}

Document engines_json(const Analysis& analysis) {
    Document engines = Document::array();
    for (const EngineUse& use : analysis.totals.engines) {
        engines.push_back({{"name", name(use.engine)},
                           {"tasks", use.tasks},
                           {"busy_us", to_us(use.busy)},
                           {"busy_percent", to_thousandths(percent_of_device(analysis, use.busy))},
                           {"energy_uj", use.energy_uj}});
    }
    return engines;
}

Document output_json(const OutputSummary& output) {
    Document expected;
    if (const auto& error = output.error) {
        expected = {{"matches", error->matches()},
                    {"relative_l2_error", error->relative_l2},
                    {"max_absolute_error", error->max_absolute},
                    {"tolerance", error->tolerance},
                    {"wrong_part", error->wrong_part.empty() ? Document() : Document(error->wrong_part)}};
    }
    return {{"name", output.name}, {"type", output.type}, {"shape", output.shape}, {"expected", expected}};
}

Document tensors_json(const Analysis& analysis, const ValueSummary& values) {
    const auto name_of = [&](LayerIndex layer) { return analysis.layers[layer].name; };
    Document outputs = Document::array();
    for (const OutputSummary& output : values.outputs) outputs.push_back(output_json(output));
    Document layers = Document::array();
    for (const LayerRange& range : values.ranges) {
        layers.push_back({{"name", name_of(range.layer)},
                          {"quantised", range.quantised},
                          {"values", range.written},
                          {"overflowed", range.overflowed},
                          {"saturated", range.saturated}});
    }
    return {
        {"outputs", std::move(outputs)},
        {"first_overflow", values.first_overflow ? Document(name_of(*values.first_overflow)) : Document()},
        {"first_underflow", values.first_underflow ? Document(name_of(*values.first_underflow)) : Document()},
        {"layers", std::move(layers)}};
}

/// What only the report of a lone blob has.
Document blob_fields(const BlobReport& report) {
    const auto& [blob, run, analysis, part, shift] = report;
    const Totals& totals = analysis.totals;
    return {{"first_latency_us", latencies_json(run.first)},
            {"latency_spread_us",
             {{"inferences", run.spread.inferences},
              {"least", latencies_json(run.spread.least)},
              {"mean", latencies_json(run.spread.mean())},
              {"most", latencies_json(run.spread.most)}}},
            {"latency_items", latency_items_json(run, analysis)},
            {"requests", run.requests},
            {"iterations", run.iterations},
            {"simulated_us", to_us(run.simulated)},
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
            {"cmx_conflicts_us", to_us(totals.cmx_conflicts)}};
}

}  // namespace

Document latencies_json(const Latencies& latencies) {
    return {{"device", to_us(latencies.device)},
            {"firmware", to_us(latencies.firmware)},
            {"end_to_end", to_us(latencies.end_to_end)}};
}

Document latency_items_json(const RunResult& run, const Analysis& analysis) {
    Document items = Document::array();
    for (const LatencyItem& item : latency_items(run, analysis))
        items.push_back({{"level", name(item.level)}, {"item", item.item}, {"time_us", to_us(item.time)}});
    return items;
}

Document model_json(const Report& report) {
    const Result& result = report.result;
    const Analysis& analysis = result.analysis();
    const Totals& totals = analysis.totals;
    const std::vector<BlobReport> blobs = report.blobs();
    const bool is_package = report.model().is_package;
    Document json{{"schema", report_schema}};
    if (result.generation) {
        json.update(generation_fields(report));
    } else {
        json[is_package ? "package" : "blob"] =
            is_package ? package_heading(report.model()) : json_of(blobs.front().blob, report.model().path);
    }
    json.update({{"chip", blobs.empty() ? Document() : json_of(blobs.back().run.chip)},
                 {"latency_us", latencies_json(analysis.latencies)},
                 {"range_us",
                  {{"device", range_json(result, Level::device)},
                   {"end_to_end", range_json(result, Level::end_to_end)}}},
                 {"throughput_fps", result.throughput_fps},
                 {"counts", json_of(totals.usage.counts)},
                 {"assumed_us",
                  {{"default_shave_costs", to_us(totals.on_default_shave_costs)},
                   {"densities", to_us(totals.on_assumed_densities)},
                   {"strided_runs", to_us(totals.on_strided_runs)},
                   {"custom_formulas", to_us(totals.on_custom_formulas)}}},
                 {"notices", result.notices},
                 {"stall", result.stall},
                 {"layer_names", analysis.named ? "profiled" : "recovered"}});
    json.update(energy_fields(report));
    if (!result.generation) json.update(is_package ? package_fields(report) : blob_fields(blobs.front()));
    json["engines"] = engines_json(analysis);
    if (analysis.values) json["tensors"] = tensors_json(analysis, *analysis.values);
    Document findings = Document::array(), layers = Document::array();
    for (const Finding& finding : analysis.findings) findings.push_back(finding_json(analysis, finding));
    const std::vector<std::string> modules = modules_of_rows(analysis);
    for (const std::size_t part : report.parts_of_layers()) {
        const std::size_t row = layers.size();
        layers.push_back(json_of(report, analysis.layers[row]));
        layers.back()["module"] = modules[row].empty() ? Document() : Document(modules[row]);
        if (result.joined) layers.back()["part"] = part;
    }
    json["findings"] = std::move(findings);
    json.update(roll_up_fields(analysis));
    json["layers"] = std::move(layers);
    return json;
}

Document board_json(const BoardReport& report) {
    const auto& [model, result] = report;
    const BoardTimes& times = result.times;
    // A board tells nothing of the inner levels.
    const auto level = [](Document time) { return Document{{"end_to_end", std::move(time)}}; };
    Document json{{"schema", report_schema},
                  {"measured", true},
                  {model.is_package ? "package" : "blob",
                   model.is_package ? package_heading(model) : json_of(*model.blobs().front(), model.path)},
                  {"board", json_of(result.board)},
                  {"latency_us", level(times.median_us)},
                  {"range_us", level(times.range_us)},
                  {"latency_spread_us",
                   {{"inferences", times.iterations},
                    {"least", level(times.least_us)},
                    {"mean", level(times.mean_us)},
                    {"most", level(times.most_us)}}},
                  {"throughput_fps", times.throughput_fps},
                  {"requests", times.requests},
                  {"iterations", times.iterations},
                  {"notices", result.notices}};
    if (model.is_package) json.update(package_fields(report));
    for (const OutputSummary& output : result.output_summaries)
        json["tensors"]["outputs"].push_back(output_json(output));
    json["layers"] = Document::array();
    for (const auto& [name, type, engine, latency_us, busy_us] : result.layers) {
        json["layers"].push_back({{"name", name},
                                  {"type", type},
                                  {"engine", engine},
                                  {"latency_us", latency_us},
                                  {"busy_us", busy_us},
                                  {"time", "measured"}});
    }
    return json;
}

std::string to_json(const BoardReport& report) { return json_document(board_json(report)); }

std::string to_json(const Report& report) {
    return json_document(report.result.deployment ? deployment_json(report) : model_json(report));
}

}  // namespace vpu
