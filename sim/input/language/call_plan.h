#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace vpu {

struct PartCall {
    std::uint32_t part = 0;
    bool is_queued = false;  ///< the host submits it without waiting for the call before

    bool operator==(const PartCall&) const = default;
};
using PartCalls = std::vector<PartCall>;

/// How NPUW calls the blobs of a model, which may be for text, for speech, or one that generates nothing.
struct CallPlan {
    /// For the prompts that are longer than those of the stage before.
    struct Stage {
        int last_prompt = 0;
        PartCalls prefill;
        PartCalls step;          ///< that makes the second token
        int context_tokens = 0;  ///< that the step's KV cache holds
        int chunk_tokens = 0;    ///< to whose multiples the prefill pads a prompt
    };

    std::string source;  ///< `OpenVINO GenAI`, or the container
    PartCalls encoder;   ///< of speech
    std::vector<Stage> stages;
    int prompt_tokens = 1, new_tokens = 1;

    [[nodiscard]] bool generates() const { return !stages.back().step.empty(); }
    [[nodiscard]] bool is_for_speech() const { return !encoder.empty(); }
    [[nodiscard]] int max_prompt() const { return stages.back().last_prompt; }
    /// The last token enters no cache.
    [[nodiscard]] int most_new_tokens(int prompt) const { return stages.back().context_tokens - prompt + 1; }

    [[nodiscard]] const Stage& stage_for(int prompt) const;
    /// The stage whose step sees this many tokens. NPUW keeps the prompt's cache until that is full.
    [[nodiscard]] const Stage& stage_for(int prompt, int context_tokens) const;
};

}  // namespace vpu
