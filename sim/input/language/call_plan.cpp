#include "sim/input/language/call_plan.h"

#include <algorithm>

namespace vpu {

const CallPlan::Stage& CallPlan::stage_for(int prompt) const {
    return *std::ranges::lower_bound(stages, prompt, {}, &Stage::last_prompt);
}

const CallPlan::Stage& CallPlan::stage_for(int prompt, int context_tokens) const {
    const Stage* stage = &stage_for(prompt);
    for (; stage != &stages.back(); ++stage) {
        // Attention may also grow in steps within one cache.
        const bool is_outgrown =
            context_tokens > stage->last_prompt + 1 && stage[1].context_tokens == stage->context_tokens;
        if (context_tokens <= stage->context_tokens && !is_outgrown) break;
    }
    return *stage;
}

int CallPlan::padded_tokens(int prompt) const {
    return std::ranges::find(stages.rbegin(), stages.rend(), stage_for(prompt).prefill, &Stage::prefill)
        ->last_prompt;
}

int CallPlan::tokens_of_earlier_chunks(int prompt) const {
    const auto first = std::ranges::find(stages, stage_for(prompt).prefill, &Stage::prefill);
    // NPUW takes a prompt of one token for a step, which is no chunk.
    return first == stages.begin() || first[-1].last_prompt == 1 ? 0 : first[-1].last_prompt;
}

}  // namespace vpu
