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

}  // namespace vpu
