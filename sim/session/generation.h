#pragma once

#include "sim/analysis/language_work.h"

namespace vpu {

/// What the CPU does between the calls of a language model.
enum class HostWork : std::uint8_t { audio_features, inputs, embeddings, kv_copies, sampling, submissions };
inline constexpr std::array host_work_names{"audio_features", "inputs",   "embeddings",
                                            "kv_copies",      "sampling", "submissions"};

/// The encoder, the prefill, or all of the decoding. Times and counts are sums over its rounds.
struct GenerationPhase {
    std::string name;
    std::int64_t rounds = 0;  ///< the tokens after the first if it decodes, and else 1
    Picoseconds time = 0;
    WorkSplit split;
    TimesBy<HostWork, host_work_names.size()> on_host{};
    Picoseconds on_padding = 0;
    double padding_share = 0;  ///< of the prompt's chunks, or of the KV cache
    double range_factor = 1;
    std::int64_t calls = 0, macs = 0;
    std::uint64_t ddr_bytes = 0;
    double energy_uj = 0;

    [[nodiscard]] double uj_per_round() const { return energy_uj / static_cast<double>(rounds); }
    [[nodiscard]] double ms_per_round(Picoseconds sum) const {
        return to_us(sum) / 1e3 / static_cast<double>(rounds);
    }
    [[nodiscard]] Limit bound() const {
        return static_cast<Limit>(std::ranges::max_element(split.by_limit) - split.by_limit.begin());
    }
};

/// A time, and where a real chip's lies four times in five.
struct RangedTime {
    double ms = 0, low_ms = 0, high_ms = 0;
};

/// One prompt's figures.
struct TokenTimes {
    int prompt_tokens = 0;
    RangedTime first;
    std::optional<RangedTime> later;  ///< the mean, if there is more than one token
};

/// The DDR that the blobs address.
struct GenerationMemory {
    std::uint64_t weights_bytes = 0, kv_cache_bytes = 0, working_bytes = 0;

    [[nodiscard]] std::uint64_t total_bytes() const { return weights_bytes + kv_cache_bytes + working_bytes; }
};

struct GenerationSpan {
    Picoseconds start = 0, end = 0;
    std::uint32_t token = 0;
    std::variant<std::uint32_t, HostWork> what;  ///< a part on the device, or the CPU's work
};

/// What came of a model that has a `CallPlan`.
struct Generation {
    std::vector<GenerationPhase> phases;
    TokenTimes times;
    RangedTime total;
    std::optional<double> encoder_ms, real_time_factor;  ///< of speech
    std::vector<TokenTimes> by_prompt;
    GenerationMemory memory;
    std::vector<std::int64_t> calls;  ///< of each part
    std::vector<GenerationSpan> spans;
};

}  // namespace vpu
