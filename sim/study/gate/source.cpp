#include "sim/study/gate/source.h"

#include <fmt/format.h>

#include <filesystem>

#include "sim/input/language/language_model.h"
#include "sim/io/text_file.h"
#include "sim/io/user_text.h"
#include "sim/study/gate/json_input.h"

namespace vpu {
namespace {

std::vector<MeasuredLayer> measured_layers(const Analysis& analysis) {
    std::vector<MeasuredLayer> layers;
    for (const Layer& layer : analysis.layers) {
        MeasuredLayer& row = layers.emplace_back(
            MeasuredLayer{valid_utf8(layer.name), valid_utf8(layer.type),
                          layer.serves ? valid_utf8(analysis.layers[*layer.serves].name) : "",
                          role_of_kind(name(layer.kind)), to_us(layer.usage.dpu), to_us(layer.usage.shave),
                          to_us(layer.usage.dma), to_us(layer.latency), layer.usage.energy_uj});
        for (const auto [tile, ordinal] : layer.dpu_tasks) row.dpu_tasks.emplace_back(tile, ordinal);
    }
    return layers;
}

void add_model(const CompiledModel& model, const Result& result, Measurement& measured) {
    if (!result.analysis().named) measured.names = Measurement::Names::recovered;
    measured.layers = measured_layers(result.analysis());
    // One part of a package has them too, since it gets faster when it loses nodes to the CPU.
    for (const PlacedNode& node : model.nodes) {
        if (node.on_npu || node.runs)
            (node.on_npu ? measured.npu_nodes : measured.cpu_nodes).push_back({node.name, node.type});
    }
    if (model.is_package || !model.nodes.empty())
        measured.metrics.push_back(
            {std::string(cpu_nodes_metric), static_cast<double>(measured.cpu_nodes.size())});
    if (!result.is_measured()) return;
    measured.metrics.insert(measured.metrics.end(), {{"measured_cpu_us", to_us(result.cpu_time())},
                                                     {"measured_copies_us", to_us(result.copy_time())},
                                                     {"measured_total_us", to_us(result.total_time())}});
}

Metrics token_metrics(const Generation& generation) {
    Metrics metrics;
    if (generation.times.prompt_tokens > 0) metrics.push_back({"ttft_ms", generation.times.first.ms});
    if (generation.times.later) metrics.push_back({"tpot_ms", generation.times.later->ms});
    if (generation.times.later)
        metrics.push_back({"token_energy_uj", generation.phases.back().uj_per_round()});
    if (generation.encoder_ms) metrics.push_back({"encoder_ms", *generation.encoder_ms});
    if (generation.real_time_factor) metrics.push_back({"real_time_factor", *generation.real_time_factor});
    metrics.push_back({"memory_bytes", static_cast<double>(generation.memory.total_bytes())});
    return metrics;
}

std::string describe_run(const PlannedRun& run) {
    std::vector<std::string> settings = run.workload.config.overrides;
    // Without its folder, so that a baseline reads the same wherever it was written.
    const std::string config = std::filesystem::path(run.workload.chosen_config().name_or_file).filename();
    if (!config.empty()) settings.insert(settings.begin(), "config " + config);
    if (config.empty() && run.workload.is_to_be_compiled())
        settings.insert(settings.begin(), fmt::format("config {}", number(encoded_platform)));
    std::ranges::copy(run.workload.compile.options(), std::back_inserter(settings));
    std::ranges::copy(run.workload.generation.options(), std::back_inserter(settings));
    if (run.requests > 1) settings.push_back(fmt::format("{} requests", run.requests));
    if (settings.empty()) return "simulated with the defaults";
    return fmt::format("simulated with {}", fmt::join(settings, ", "));
}

Measurement measure_run(const PlannedRun& run) {
    const Request request{.workload = open_workload(run.workload),
                          .options = {.requests = run.requests},
                          .tensors = run.tensors,
                          .measures_cpu = run.measures_cpu};
    if (request.workload.scenario && run.requests > 1) refuse_for_scenario("--requests");
    if (request.workload.scenario && run.tensors) refuse_for_scenario("--input");
    if (request.workload.model.plan && run.tensors) refuse("--input does not apply to a model of NPUW");
    const Result result = simulate(request);
    Measurement measured{.description = describe_run(run),
                         .metrics = metrics_of(request, result),
                         .stall = result.stall,
                         .notices = result.notices,
                         .outputs = result.outputs};
    if (!result.deployment) add_model(request.workload.model, result, measured);
    for (Metric& metric : measured.metrics) metric.value = as_stored(metric.value);
    return measured;
}

}  // namespace

std::vector<Outcome<Measurement>> measure_runs(const std::vector<PlannedRun>& runs) {
    return in_workers(runs.size(), [&](std::size_t index) { return measure_run(runs[index]); });
}

Measurement measurement_of(const BoardResult& result) {
    const BoardTimes& times = result.times;
    Measurement measured{
        .description = fmt::format("measured on {}{}{}", result.board.is_virtual ? "the virtual NPU " : "",
                                   result.board.name,
                                   times.requests > 1 ? fmt::format(", {} requests", times.requests) : ""),
        .metrics = {{"end_to_end_us", as_stored(times.median_us)},
                    {"throughput_fps", as_stored(times.throughput_fps)}},
        .names = result.layers.empty() ? Measurement::Names::none : Measurement::Names::intel_trace,
        .notices = result.notices,
        .outputs = result.outputs,
        .board = result.board};
    if (const auto total_us = result.total_us())
        measured.metrics.push_back({"measured_total_us", as_stored(*total_us)});
    for (const BoardLayer& layer : result.layers) {
        measured.layers.push_back({.name = layer.name,
                                   .type = layer.type,
                                   .role = role_of_intels_layer(layer.type),
                                   .latency_us = layer.latency_us,
                                   .busy_us = layer.busy_us});
    }
    if (!result.layers.empty())
        measured.notices.emplace_back("OpenVINO cuts each layer's times to whole microseconds.");
    return measured;
}

Metrics metrics_of(const Request& request, const Result& result) {
    if (result.deployment) return result.deployment->metrics;
    const auto [device, firmware, end_to_end] = result.analysis().latencies;
    Metrics metrics = result.generation ? token_metrics(*result.generation) : Metrics();
    metrics.insert(metrics.end(), {{"device_us", to_us(device)},
                                   {"firmware_us", to_us(firmware)},
                                   {"end_to_end_us", to_us(end_to_end)},
                                   {"throughput_fps", result.throughput_fps},
                                   {"energy_uj", result.analysis().totals.energy.total_uj()},
                                   {"power_w", result.power_w()},
                                   {"area_mm2", area_of(request.workload.chip).total_mm2()}});
    return metrics;
}

std::vector<std::string> inputs_of(const WorkloadChoice& choice) {
    std::vector<std::string> files{choice.path, choice.config.name_or_file};
    try {
        if (choice.names_scenario()) files = files_of(read_scenario(choice.path, choice.chosen_config()));
    } catch (const BadInput&) {
        return files;  // its own run reports the fault, and the others go on
    }
    if (choice.names_folder()) {
        std::ranges::copy(exported_files_in(choice.path), std::back_inserter(files));
        return files;
    }
    for (const std::string& file : std::vector(files))
        std::ranges::copy(weight_files_of(file), std::back_inserter(files));
    return files;
}

bool holds_json(const std::string& path) {
    std::error_code ignored;
    if (path == "-" || std::filesystem::is_fifo(path, ignored)) return true;
    const std::optional<char> first = first_letter_of_text(path);
    return first == '{' || first == '[';
}

Measurement read_measurement(const std::string& path) {
    Measurement measured;
    read_json(read_text_file(path), path, [&](const Json& root) {
        const bool is_trace = root.is_array() || root.contains("traceEvents");
        if (!is_trace &&
            !(root.contains("schema") && (root.contains("latency_us") || root.contains("scenario"))))
            refuse("this JSON is neither a report of 'run --json' nor a Trace Event file");
        measured = is_trace ? measurement_from_intel_trace(root) : measurement_from_report(root);
    });
    return measured;
}

}  // namespace vpu
