#include "sim/session/call_clock.h"

#include <cmath>

#include "models/host/host.h"
#include "sim/input/language/language_model.h"
#include "sim/input/language/port_roles.h"
#include "sim/input/parameters.h"

namespace vpu {
namespace {

constexpr double speech_window_ms = 30'000;

Picoseconds part_of(Picoseconds time, double share) { return rounded(static_cast<double>(time) * share); }

void add_ranged(RangedTime& sum, const GenerationPhase& phase, double ms) {
    sum = {sum.ms + ms, sum.low_ms + ms / phase.range_factor, sum.high_ms + ms * phase.range_factor};
}

/// What a call needs of the host.
struct HostCost {
    Picoseconds submit = 0, complete = 0;
    double new_kv_mb = 0, logits = 0;
};

/// One thread of the host, and the tiles, which run one job after another.
class CallClock {
public:
    CallClock(const Workload& workload, std::span<const CallCost> costs, int prompt_tokens)
        : model_(workload.model),
          plan_(model_.plan.value()),
          chip_(workload.chip),
          costs_(costs),
          prompt_(prompt_tokens) {
        for (const Blob* blob : model_.blobs()) {
            const auto logits = std::ranges::find(blob->outputs, PortRole::logits, port_role);
            host_costs_.push_back(
                {time_in_stack(chip_.host, &SoftwareLayer::submit_us, cargo_of(blob->inputs)),
                 time_in_stack(chip_.host, &SoftwareLayer::complete_us, cargo_of(blob->outputs)),
                 static_cast<double>(bytes_of(blob->outputs, PortRole::kv_cache)) / 1e6,
                 logits == blob->outputs.end() ? 0 : static_cast<double>(logits->shape.back())});
        }
        done_.calls.resize(costs.size());
    }

    Generation play() {
        if (!plan_.generates()) {
            in_phase("inference", [&] { call(plan_.stages[0].prefill); });
            return std::move(done_);
        }
        if (plan_.is_for_speech()) {
            in_phase("encoder", [&] {
                work(HostWork::audio_features, chip_.host.generation.audio_features_ms * 1e3);
                const Picoseconds start = now_;
                call(plan_.encoder);
                done_.encoder_ms = to_us(now_ - start) / 1e3;
            });
        }
        in_phase("prefill", [&] { prefill(); });
        done_.times = {prompt_, done_.total};
        if (const int tokens = std::min(plan_.new_tokens, plan_.most_new_tokens(prompt_)); tokens > 1) {
            const GenerationPhase& phase = in_phase("decode", [&] { decode(tokens); });
            add_ranged(done_.times.later.emplace(), phase, phase.ms_per_round(phase.time));
        }
        if (plan_.is_for_speech()) done_.real_time_factor = done_.total.ms / speech_window_ms;
        return std::move(done_);
    }

private:
    template <typename Body>
    const GenerationPhase& in_phase(const char* name, const Body& body) {
        const Picoseconds start = now_;
        phase_ = {.name = name, .rounds = 1};
        weighted_log_range_ = 0;
        body();
        phase_.time = now_ - start;

        Picoseconds on_host = phase_.time, own_work = 0;
        for (const Picoseconds time : phase_.split.by_work) on_host -= time;
        for (const Picoseconds time : phase_.on_host) own_work += time;
        phase_.split.by_work.of(Work::host) = phase_.split.by_limit.of(Limit::host) = on_host;
        phase_.on_host.of(HostWork::submissions) = on_host - own_work;
        weighted_log_range_ += to_us(on_host - own_work) * std::log(chip_.range.validated_factor) +
                               to_us(own_work) * std::log(chip_.range.assumed_factor);
        phase_.range_factor = std::exp(weighted_log_range_ / to_us(phase_.time));
        add_ranged(done_.total, phase_, to_us(phase_.time) / 1e3);
        return done_.phases.emplace_back(phase_);
    }

    void prefill() {
        const CallPlan::Stage& stage = plan_.stage_for(prompt_);
        const int padded = align_up(prompt_, stage.chunk_tokens);
        prepare_inputs(stage, padded);
        // Each chunk's keys and values become the past of the next.
        copy_kv(stage, padded - stage.chunk_tokens);
        call(stage.prefill);
        sample(stage.step);

        phase_.padding_share = 1 - 1.0 * prompt_ / padded;
        for (const Work kind : {Work::weights, Work::attention, Work::kv_cache, Work::other})
            phase_.on_padding += part_of(phase_.split.by_work.of(kind), phase_.padding_share);
    }

    void decode(int tokens) {
        phase_.rounds = tokens - 1;
        int cache_tokens = plan_.stage_for(prompt_).context_tokens;
        const double speech_share = speech_share_of_cache();
        for (token_ = 1; std::cmp_less(token_, tokens); ++token_) {
            const int context = prompt_ + static_cast<int>(token_);
            const CallPlan::Stage& stage = plan_.stage_for(prompt_, context);
            if (token_ == 1) copy_kv(stage, (prompt_ - 1) % plan_.stage_for(prompt_).chunk_tokens + 1);
            if (std::exchange(cache_tokens, stage.context_tokens) < context)
                copy_kv(stage, context - 1);  // it moves
            prepare_inputs(stage, 1);
            const Picoseconds before = time_on_context();
            call(stage.step);
            copy_kv(stage, 1);
            sample(stage.step);

            const double empty_share = 1 - 1.0 * context / stage.context_tokens;
            phase_.on_padding += part_of(time_on_context() - before, empty_share * (1 - speech_share));
            phase_.padding_share += empty_share / (tokens - 1);
        }
    }

    /// A decoder of speech also attends to the encoder's keys and values, which are never padding.
    [[nodiscard]] double speech_share_of_cache() const {
        double of_speech = 0, all = 0;
        for (const PartCall one : plan_.stages.back().step) {
            for (const BlobTensor& port : model_.parts[one.part].blob->inputs) {
                if (port_role(port) != PortRole::kv_cache) continue;
                all += static_cast<double>(port.bytes);
                if (port.name.find(".encoder.") != std::string::npos)
                    of_speech += static_cast<double>(port.bytes);
            }
        }
        return all > 0 ? of_speech / all : 0;
    }

    [[nodiscard]] Picoseconds time_on_context() const {
        return phase_.split.by_work.of(Work::attention) + phase_.split.by_work.of(Work::kv_cache);
    }

    /// Where no blob takes the tokens themselves, NPUW looks them up, and the first blob takes that.
    void prepare_inputs(const CallPlan::Stage& stage, int tokens) {
        work(HostWork::inputs, chip_.host.generation.token_us);
        if (input_length(model_, stage.step, "input_ids") > 0) return;
        const std::vector<BlobTensor>& of_head = model_.parts[stage.step.back().part].blob->inputs;
        const double embedding_mb =
            2e-6 * static_cast<double>(of_head.at(0).shape.at(of_head[0].shape.size() - 1));
        work(HostWork::embeddings, tokens * embedding_mb * chip_.host.convert_us_per_mb);
    }

    void copy_kv(const CallPlan::Stage& stage, int tokens) {
        work(HostWork::kv_copies, tokens * sum_over(stage.step, &HostCost::new_kv_mb) *
                                      (chip_.host.copy_in_us_per_mb + chip_.host.sync_us_per_mb));
    }

    void sample(const PartCalls& step) {
        work(HostWork::sampling, sum_over(step, &HostCost::logits) * chip_.host.generation.logit_ns / 1e3);
    }

    [[nodiscard]] double sum_over(const PartCalls& calls, double HostCost::*amount) const {
        double sum = 0;
        for (const PartCall one : calls) sum += host_costs_[one.part].*amount;
        return sum;
    }

    void work(HostWork kind, double time_us) {
        if (time_us == 0) return;
        done_.spans.push_back({now_, now_ + from_us(time_us), token_, kind});
        phase_.on_host.of(kind) += from_us(time_us);
        now_ += from_us(time_us);
    }

    /// The chip sleeps whenever the host has waited for all its jobs.
    void call(const PartCalls& calls) {
        if (busy_ == 0 && chip_.power.pace == "cold") now_ += from_us(chip_.power.first_run_us);
        Picoseconds tiles_free = now_;
        for (std::size_t index = 0; index < calls.size(); ++index) {
            const auto [part, is_queued] = calls[index];
            now_ += host_costs_[part].submit;
            const Picoseconds start =
                std::max(now_ + (is_queued ? 0 : from_us(chip_.power.wake_us)), tiles_free);
            const Picoseconds lost = lost_to_ramp(costs_[part]);
            tiles_free = start + costs_[part].on_tiles + lost;
            busy_ += tiles_free - start;
            count(part, start + from_us(chip_.host.job_scheduler.submit_us), lost);
            if (index + 1 == calls.size() || !calls[index + 1].is_queued)
                now_ = tiles_free + host_costs_[part].complete;
        }
    }

    /// DDR keeps its clock, so a call lies between its simulations at idle and at full clocks. The ramp may
    /// pass within one call, so that goes in pieces.
    [[nodiscard]] Picoseconds lost_to_ramp(const CallCost& cost) const {
        constexpr int pieces = 16;
        const PowerParameters& power = chip_.power;
        const double first = 1 / power.first_share(), last = 1 / power.final_share();
        Picoseconds lost = 0;
        for (int piece = 0; piece < pieces && cost.lost_at_idle_clocks > 0; ++piece) {
            const double busy_ms = to_us(busy_ + cost.on_tiles * piece / pieces + lost) / 1e3;
            const double share = (power.slowdown_after(busy_ms) - last) / (first - last);
            lost += part_of(cost.lost_at_idle_clocks, share / pieces);
        }
        return lost;
    }

    void count(std::uint32_t part, Picoseconds start, Picoseconds lost) {
        const CallCost& cost = costs_[part];
        done_.spans.push_back({start, start + cost.device + lost, token_, part});
        ++done_.calls[part];
        ++phase_.calls;
        phase_.macs += cost.usage.macs;
        phase_.ddr_bytes += cost.usage.ddr_bytes;
        phase_.energy_uj += cost.usage.energy_uj;
        auto& [by_work, by_limit] = phase_.split;
        std::ranges::transform(by_work, cost.split.by_work, by_work.begin(), std::plus());
        std::ranges::transform(by_limit, cost.split.by_limit, by_limit.begin(), std::plus());
        by_work.of(Work::ramp) += lost;
        by_limit.of(Limit::ramp) += lost;
        weighted_log_range_ += to_us(cost.device + lost) * std::log(cost.range_factor);
    }

    const CompiledModel& model_;
    const CallPlan& plan_;
    const NpuParameters& chip_;
    std::span<const CallCost> costs_;
    std::vector<HostCost> host_costs_;
    int prompt_;
    Generation done_;
    GenerationPhase phase_;
    double weighted_log_range_ = 0;
    Picoseconds now_ = 0, busy_ = 0;
    std::uint32_t token_ = 0;
};

}  // namespace

Generation play_calls(const Workload& workload, std::span<const CallCost> costs, int prompt_tokens) {
    return CallClock(workload, costs, prompt_tokens).play();
}

}  // namespace vpu
