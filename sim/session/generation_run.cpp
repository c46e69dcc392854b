#include "sim/session/generation_run.h"

#include <set>

#include "sim/analysis/join.h"
#include "sim/input/language/port_roles.h"
#include "sim/io/workers.h"
#include "sim/session/call_clock.h"
#include "sim/session/lone_run.h"

namespace vpu {
namespace {

struct SimulatedPart {
    CallCost cost;
    std::vector<std::string> notices;
    std::optional<BlobResult> whole;  ///< if the report shows it
};

void check_settings(const Request& request) {
    const NpuParameters& chip = request.workload.chip;
    const auto require = [&](bool holds, std::string_view what) {
        if (!holds) refuse("{}: {} does not apply to a model of NPUW", request.workload.path(), what);
    };
    require(chip.host.harness == HostParameters().harness, "the harness " + chip.host.harness);
    require(chip.power.pace != "occasional", "the pace " + chip.power.pace);
    require(request.options.requests == 1, "--requests");
    require(request.options.iterations == 0, "--iterations");
    require(!request.options.jitter_seed, "--jitter");
    require(!request.explains, "--explain");
}

Picoseconds device_time_at_idle_clocks(Blob& blob, NpuParameters chip) {
    chip.power.ramp_delay_ms = HUGE_VAL;
    return in_worker(
        [&] { return latencies_of(simulate(blob, chip, {.iterations = 2}).timeline.inference).device; });
}

SimulatedPart simulate_part(Blob& blob, Request request, bool is_shown) {
    PowerParameters& power = request.workload.chip.power;
    const bool ramps = power.first_share() < power.final_share();
    const Picoseconds at_idle_clocks = ramps ? device_time_at_idle_clocks(blob, request.workload.chip) : 0;
    const std::string pace = std::exchange(power.pace, PowerParameters().pace);
    request.analyses = true;
    BlobResult own = run_blob(blob, request, request.options, std::nullopt);
    const Analysis& analysis = own.analysis;
    SimulatedPart part{
        {.on_tiles = time_on_tiles(analysis.latencies, request.workload.chip),
         .device = analysis.latencies.device,
         .lost_at_idle_clocks = std::max<Picoseconds>(at_idle_clocks - analysis.latencies.device, 0),
         .range_factor = analysis.range.device,
         .split = split_work(blob, own.run.timeline, analysis),
         .usage = analysis.totals.usage},
        notices_of(blob, own)};
    own.run.chip.pace = pace;
    if (is_shown || !own.run.stall.empty()) part.whole = std::move(own);
    return part;
}

std::set<std::uint32_t> parts_called(const CallPlan& plan) {
    std::set<std::uint32_t> parts;
    const auto add = [&](const PartCalls& calls) {
        for (const PartCall call : calls) parts.insert(call.part);
    };
    add(plan.encoder);
    add(plan.stage_for(plan.prompt_tokens).prefill);
    for (int token = 1; token < plan.new_tokens; ++token)
        add(plan.stage_for(plan.prompt_tokens, plan.prompt_tokens + token).step);
    return parts;
}

/// Both ends of each stage, where the times jump, and the plan's own.
std::set<int> prompts_to_plot(const CallPlan& plan) {
    std::set<int> prompts{plan.prompt_tokens};
    if (plan.is_for_speech() || !plan.generates()) return {};
    int first = 2;  // NPUW takes a prompt of one token for a step
    for (const CallPlan::Stage& stage : plan.stages) {
        if (stage.last_prompt >= first)
            prompts.insert({first, (first + stage.last_prompt) / 2, stage.last_prompt});
        first = stage.last_prompt + 1;
    }
    return prompts;
}

/// The prefill and the steps share their weights, and all steps the largest cache.
GenerationMemory memory_of(const CompiledModel& model) {
    const CallPlan& plan = model.plan.value();
    const CallPlan::Stage& longest = plan.stages.back();
    GenerationMemory memory;
    for (const PartCall call : plan.generates() ? longest.step : longest.prefill) {
        memory.weights_bytes += bytes_of(model.parts[call.part].blob->inputs, PortRole::weights);
        memory.kv_cache_bytes += bytes_of(model.parts[call.part].blob->inputs, PortRole::kv_cache);
    }
    for (const PartCall call : plan.stage_for(std::min(2, plan.max_prompt())).prefill)
        memory.working_bytes += bytes_of(model.parts[call.part].blob->outputs, PortRole::kv_cache);
    for (const Blob* blob : model.blobs()) {
        for (const DdrImage::Region& region : blob->ddr.regions())
            (region.constant ? memory.weights_bytes : memory.working_bytes) += region.size;
        for (const BlobTensor& input : blob->inputs) memory.working_bytes -= input.bytes;
        memory.working_bytes -= bytes_of(blob->outputs, PortRole::kv_cache);
    }
    return memory;
}

/// A layer counts with all the calls of its blob, and lies in time where the first of them does.
void join_parts(Result& result, std::span<const CallCost> costs) {
    const Generation& generation = result.generation.value();
    Analysis& joined = result.joined.emplace();
    for (const GenerationSpan& span : generation.spans) {
        const auto* number = std::get_if<std::uint32_t>(&span.what);
        if (number == nullptr || result.parts[*number].time) continue;
        PartResult& part = result.parts[*number];
        const BlobResult& own = part.npu.value();
        const InferenceEvent& inference = own.run.timeline.inference;
        part.start = span.start - (inference.device_start - inference.submitted);
        part.time = own.analysis.latencies.end_to_end;
        join_analysis(joined, repeated(own.analysis, generation.calls[*number]), *number, part.shift());
    }
    // Queued calls overlap in the drivers, which the sum of their lone runs does not show.
    joined.latencies.firmware = joined.latencies.end_to_end = 0;
    for (std::size_t part = 0; part < costs.size(); ++part)
        joined.latencies.firmware += generation.calls[part] * costs[part].on_tiles;
    for (const GenerationPhase& phase : generation.phases) joined.latencies.end_to_end += phase.time;
}

}  // namespace

Result run_generation(Request request) {
    check_settings(request);
    RangeParameters& range = request.workload.chip.range;
    if (request.workload.model.plan.value().generates()) range.validated_factor = range.language_factor;
    const CompiledModel& model = request.workload.model;
    const CallPlan& plan = model.plan.value();
    const std::set<std::uint32_t> called = parts_called(plan);
    auto outcomes = in_workers(model.parts.size(), [&](std::size_t number) {
        const bool is_called = called.contains(number);
        return is_called || request.analyses ? simulate_part(*model.parts[number].blob, request, is_called)
                                             : SimulatedPart();
    });

    Result result{.notices = model.notices};
    std::vector<CallCost> costs;
    for (Outcome<SimulatedPart>& outcome : outcomes) {
        if (outcome.failure) outcome.failure->message.insert(0, model.path + ": ");
        auto& [cost, notices, whole] = outcome.get();
        costs.push_back(cost);
        for (const std::string& notice : notices) note_once(result.notices, notice);
        const std::optional<BlobResult>& own =
            result.parts.emplace_back(PartResult{.npu = std::move(whole)}).npu;
        if (own && !own->run.stall.empty())
            refuse("{}: the schedule of part {} stalls ({})", model.path, costs.size() - 1,
                   own->run.stall.front());
    }

    Generation& generation =
        result.generation.emplace(play_calls(request.workload, costs, plan.prompt_tokens));
    generation.memory = memory_of(model);
    for (const int prompt : request.analyses ? prompts_to_plot(plan) : std::set<int>())
        generation.by_prompt.push_back(play_calls(request.workload, costs, prompt).times);
    join_parts(result, costs);
    result.throughput_fps = 1e3 / generation.total.ms;
    return result;
}

}  // namespace vpu
