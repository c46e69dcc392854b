#include <fmt/format.h>

#include "models/support/words.h"
#include "sim/input/language/port_roles.h"
#include "sim/report/contents.h"
#include "sim/report/table.h"

namespace vpu {
namespace {

constexpr std::array work_labels{"Weights",     "Attention", "KV cache", "Output head", "Norms and the rest",
                                 "Slow clocks", "Host"};
constexpr std::array host_work_labels{"spectrogram", "inputs",     "embeddings", "copies of the KV cache",
                                      "sampling",    "submissions"};
constexpr std::array limit_labels{
    "transfers from and to DDR",    "copies within CMX", "the DPUs", "SHAVE kernels", "the firmware",
    "clocks that are still rising", "the host"};

double percent_of(Picoseconds part, Picoseconds whole) { return 100 * to_us(part) / to_us(whole); }

std::string heading_of(const GenerationPhase& phase) {
    return phase.name == "decode" ? "Each token"
                                  : static_cast<char>(std::toupper(phase.name[0])) + phase.name.substr(1);
}

std::string plan_heading_lines(const CompiledModel& model) {
    const CallPlan& plan = model.plan.value();
    std::string text = fact("Model", fmt::format("{} ({}, in {})", model.path, plan.source,
                                                 counted(std::ssize(model.parts), "blob")));
    if (!plan.generates()) return text;
    return text + fact("Limits", fmt::format("prompts of up to {} tokens, and {} in the KV cache",
                                             plan.max_prompt(), plan.stages.back().context_tokens));
}

std::string ranged_text(const RangedTime& time) {
    return fmt::format("{:.2f} ms ({:.2f} to {:.2f} on a real chip, four times in five)", time.ms,
                       time.low_ms, time.high_ms);
}

std::string token_times_section(const CallPlan& plan, const Generation& generation) {
    if (!plan.generates()) return fact("Latency", ranged_text(generation.total));
    std::string text = fact("Lengths", fmt::format("a prompt of {}, and {} generated",
                                                   counted(plan.prompt_tokens, "token"), plan.new_tokens)) +
                       fact("First token", ranged_text(generation.times.first));
    if (const auto& later = generation.times.later)
        text +=
            fact("Each token", fmt::format("{}, or {:.1f} tokens/s", ranged_text(*later), 1e3 / later->ms));
    if (const auto encoder_ms = generation.encoder_ms)
        text +=
            fact("Encoder", fmt::format("{:.2f} ms of the first token, after the spectrogram", *encoder_ms));
    if (const auto factor = generation.real_time_factor)
        text += fact("Real time",
                     fmt::format("a factor of {:.4f}, with these tokens for each 30 s of speech", *factor));
    return text;
}

std::string work_section(const Generation& generation) {
    std::vector<Column> columns{{"Time goes to"}};
    for (const GenerationPhase& phase : generation.phases)
        columns.insert(columns.end(), {number_column(heading_of(phase) + " ms"), number_column("%")});
    std::vector<TextRow> rows;
    const auto add = [&](std::string label, const auto& time_of) {
        TextRow row{std::move(label)};
        for (const GenerationPhase& phase : generation.phases) {
            row.push_back(fmt::format("{:.2f}", phase.ms_per_round(time_of(phase))));
            row.push_back(one_decimal(percent_of(time_of(phase), phase.time)));
        }
        if (std::ranges::any_of(generation.phases, time_of)) rows.push_back(std::move(row));
    };
    for (std::size_t work = 0; work < work_labels.size(); ++work)
        add(work_labels.at(work), [&](const GenerationPhase& phase) { return phase.split.by_work.at(work); });
    for (std::size_t work = 0; work < host_work_labels.size(); ++work)
        add(fmt::format("  {}", host_work_labels.at(work)),
            [&](const GenerationPhase& phase) { return phase.on_host.at(work); });
    add("Total", [](const GenerationPhase& phase) { return phase.time; });
    return lay_out(columns, rows);
}

std::string phase_fact(const GenerationPhase& phase) {
    const double time_us = to_us(phase.time);
    std::string text = fmt::format(
        "bound by {}, for {:.0f}% of its time. It moves {} at {:.1f} GB/s, and does {:.2f} TMAC/s, in {} and "
        "with {}.",
        limit_labels.at(static_cast<std::size_t>(phase.bound())),
        percent_of(phase.split.by_limit.of(phase.bound()), phase.time),
        size_text(phase.ddr_bytes / phase.rounds), static_cast<double>(phase.ddr_bytes) / time_us / 1e3,
        static_cast<double>(phase.macs) / time_us / 1e6, counted(phase.calls / phase.rounds, "submission"),
        energy_text(phase.uj_per_round()));
    if (phase.on_padding > 0) {
        text += fmt::format(" {:.0f}% of {} is padding, which takes {:.2f} ms.", 100 * phase.padding_share,
                            phase.name == "decode" ? "the KV cache" : "the prompt's chunks",
                            phase.ms_per_round(phase.on_padding));
    }
    return fact(heading_of(phase), text);
}

std::string called_parts_section(const Report& report) {
    std::vector<TextRow> rows;
    for (const BlobReport& own : report.blobs()) {
        rows.push_back({own.blob.network, std::to_string(own.part),
                        std::to_string(report.result.generation.value().calls[own.part]),
                        one_decimal(to_us(own.analysis.latencies.device)),
                        size_text(own.analysis.totals.usage.ddr_bytes)});
    }
    return lay_out({{"Blob"},
                    number_column("Part"),
                    number_column("Calls"),
                    number_column("Device us"),
                    number_column("DDR traffic")},
                   rows);
}

/// As in `4, 5 (28 times), 6`.
std::string calls_text(const PartCalls& calls) {
    std::vector<std::pair<std::uint32_t, int>> counts;
    for (const PartCall call : calls) {
        const auto known = std::ranges::find(counts, call.part, &std::pair<std::uint32_t, int>::first);
        ++(known != counts.end() ? *known : counts.emplace_back(call.part, 0)).second;
    }
    std::string text;
    for (const auto& [part, count] : counts)
        text += fmt::format("{}{}{}", text.empty() ? "" : ", ", part,
                            count > 1 ? fmt::format(" ({} times)", count) : "");
    return text;
}

}  // namespace

std::string generation_table(const Report& report, bool all) {
    const Generation& generation = report.result.generation.value();
    std::string text = plan_heading_lines(report.model()) + chip_fact(report.blobs().front().run.chip) +
                       '\n' + token_times_section(report.model().plan.value(), generation) + '\n' +
                       work_section(generation) + '\n';
    for (const GenerationPhase& phase : generation.phases) text += phase_fact(phase);
    const GenerationMemory& memory = generation.memory;
    text += fact("Memory", fmt::format("{}: {} of weights, {} of KV cache and {} of working buffers",
                                       size_text(memory.total_bytes()), size_text(memory.weights_bytes),
                                       size_text(memory.kv_cache_bytes), size_text(memory.working_bytes)));
    text += energy_facts(report);
    return text + '\n' + called_parts_section(report) + (all ? '\n' + layer_section(report, all) : "") + '\n';
}

std::string plan_contents_text(const CompiledModel& model) {
    const CallPlan& plan = model.plan.value();
    std::vector<TextRow> rows;
    for (const Blob* blob : model.blobs()) {
        rows.push_back({blob->network, std::to_string(rows.size()), std::to_string(number(blob->platform)),
                        std::to_string(blob->tiles), size_text(weights_bytes_of(*blob)),
                        size_text(bytes_of(blob->inputs, PortRole::kv_cache))});
    }
    std::string text = plan_heading_lines(model) + '\n' +
                       lay_out({{"Blob"},
                                number_column("Part"),
                                {"NPU"},
                                number_column("Tiles"),
                                number_column("Weights"),
                                number_column("KV cache")},
                               rows) +
                       '\n';
    if (plan.is_for_speech()) text += fact("Encoder", "calls part " + calls_text(plan.encoder));
    for (const CallPlan::Stage& stage : plan.stages) {
        if (!plan.generates()) return text + fact("Inference", "calls parts " + calls_text(stage.prefill));
        text += fact("Prefill", fmt::format("of up to {} calls parts {}", counted(stage.last_prompt, "token"),
                                            calls_text(stage.prefill))) +
                fact("Each token", fmt::format("after that, with a KV cache of {}, calls parts {}",
                                               stage.context_tokens, calls_text(stage.step)));
    }
    return text;
}

}  // namespace vpu
