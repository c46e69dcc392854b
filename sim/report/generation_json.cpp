#include "sim/input/language/port_roles.h"
#include "sim/report/contents.h"
#include "sim/report/json.h"

namespace vpu {
namespace {

Document ms_json(const std::optional<RangedTime>& time) {
    return time ? Document(to_thousandths(time->ms)) : Document();
}

Document bounds_json(const std::optional<RangedTime>& time) {
    return time ? Document{to_thousandths(time->low_ms), to_thousandths(time->high_ms)} : Document();
}

Document times_json(const TokenTimes& times) {
    return {{"prompt_tokens", times.prompt_tokens},
            {"ttft_ms", ms_json(times.first)},
            {"tpot_ms", ms_json(times.later)},
            {"range_ms", {{"ttft", bounds_json(times.first)}, {"tpot", bounds_json(times.later)}}}};
}

Document phase_json(const GenerationPhase& phase) {
    const auto ms = [&](Picoseconds sum) { return to_thousandths(phase.ms_per_round(sum)); };
    const auto by_name = [&](const auto& names, const auto& times) {
        Document fields;
        for (std::size_t index = 0; index < names.size(); ++index) fields[names[index]] = ms(times[index]);
        return fields;
    };
    return {{"name", phase.name},
            {"rounds", phase.rounds},
            {"time_ms", ms(phase.time)},
            {"work_ms", by_name(work_names, phase.split.by_work)},
            {"host_ms", by_name(host_work_names, phase.on_host)},
            {"bound", limit_names.at(static_cast<std::size_t>(phase.bound()))},
            {"bound_ms", by_name(limit_names, phase.split.by_limit)},
            {"padding_percent", to_thousandths(100 * phase.padding_share)},
            {"padding_ms", ms(phase.on_padding)},
            {"submissions", phase.calls / phase.rounds},
            {"ddr_bytes", phase.ddr_bytes / phase.rounds},
            {"macs", phase.macs / phase.rounds},
            {"energy_uj", to_thousandths(phase.uj_per_round())}};
}

Document planned_part_json(const CompiledModel& model, std::size_t number) {
    const Blob& blob = *model.parts[number].blob;
    return {{"part", number},
            {"network", blob.network},
            {"platform", std::to_string(vpu::number(blob.platform))},
            {"tiles", blob.tiles},
            {"weights_bytes", weights_bytes_of(blob)},
            {"kv_cache_bytes", bytes_of(blob.inputs, PortRole::kv_cache)}};
}

Document calls_json(const PartCalls& calls) {
    Document parts = Document::array();
    for (const PartCall call : calls) parts.push_back(call.part);
    return parts;
}

}  // namespace

Document plan_heading(const CompiledModel& model) {
    const CallPlan& plan = model.plan.value();
    Document heading{{"path", model.path}, {"source", plan.source}};
    if (plan.generates())
        heading.update(
            {{"max_prompt", plan.max_prompt()}, {"context_tokens", plan.stages.back().context_tokens}});
    return heading;
}

Document generation_fields(const Report& report) {
    const Generation& generation = report.result.generation.value();
    const CallPlan& plan = report.model().plan.value();
    Document json{{"model", plan_heading(report.model())}};
    if (plan.generates()) {
        json.update(times_json(generation.times));
        json["new_tokens"] = plan.new_tokens;
        json["tokens_per_s"] =
            generation.times.later ? Document(to_thousandths(1e3 / generation.times.later->ms)) : Document();
        json["token_energy_uj"] = generation.times.later
                                      ? Document(to_thousandths(generation.phases.back().uj_per_round()))
                                      : Document();
    }
    if (generation.real_time_factor) {
        json["encoder_ms"] = to_thousandths(generation.encoder_ms.value_or(0));
        json["real_time_factor"] = *generation.real_time_factor;
    }
    const GenerationMemory& memory = generation.memory;
    json["memory_bytes"] = {{"total", memory.total_bytes()},
                            {"weights", memory.weights_bytes},
                            {"kv_cache", memory.kv_cache_bytes},
                            {"working", memory.working_bytes}};
    for (const char* list : {"phases", "by_prompt", "parts"}) json[list] = Document::array();
    for (const GenerationPhase& phase : generation.phases) json["phases"].push_back(phase_json(phase));
    for (const TokenTimes& times : generation.by_prompt) json["by_prompt"].push_back(times_json(times));
    for (const BlobReport& own : report.blobs()) {
        json["parts"].push_back(planned_part_json(report.model(), own.part));
        json["parts"].back().update(
            {{"calls", generation.calls[own.part]}, {"latency_us", latencies_json(own.analysis.latencies)}});
    }
    return json;
}

std::string plan_contents_json(const CompiledModel& model) {
    const CallPlan& plan = model.plan.value();
    Document stages = Document::array();
    for (const CallPlan::Stage& stage : plan.stages) {
        stages.push_back({{"last_prompt", stage.last_prompt},
                          {"context_tokens", stage.context_tokens},
                          {"prefill", calls_json(stage.prefill)},
                          {"step", calls_json(stage.step)}});
    }
    return json_document({{"schema", report_schema},
                          {"model", plan_heading(model)},
                          {"encoder", calls_json(plan.encoder)},
                          {"stages", stages},
                          {"notices", model.notices}},
                         "parts", model.parts.size(),
                         [&](std::size_t part) { return planned_part_json(model, part); });
}

}  // namespace vpu
