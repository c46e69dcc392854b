#include "sim/input/language/language_model.h"

#include "models/support/error.h"

namespace vpu {

int input_length(const CompiledModel& model, const PartCalls& calls, std::string_view input) {
    for (const PartCall call : calls) {
        for (const BlobTensor& port : model.parts[call.part].blob->inputs) {
            if (port.name == input && !port.shape.empty()) return static_cast<int>(port.shape.back());
        }
    }
    return 0;
}

int chunk_tokens_of(const CompiledModel& model, const PartCalls& calls) {
    return std::max(input_length(model, calls, "position_ids"), input_length(model, calls, "input_ids"));
}

void choose_lengths(CompiledModel& model, const GenerationChoice& generation) {
    CallPlan& plan = model.plan.value();
    if (!plan.generates()) {
        if (generation.prompt || generation.tokens) refuse("it generates no tokens, so it takes no lengths");
        return;
    }
    for (CallPlan::Stage& stage : plan.stages) {
        stage.context_tokens = input_length(model, stage.step, "attention_mask");
        if (plan.is_for_speech()) --stage.context_tokens;  // Whisper's mask has an entry to spare
        stage.chunk_tokens = chunk_tokens_of(model, stage.prefill);
        if (stage.context_tokens < stage.last_prompt || stage.chunk_tokens == 0)
            refuse("the inputs of its blobs do not show how many tokens a chunk and the KV cache hold");
    }
    plan.prompt_tokens = generation.prompt.value_or(std::min(default_prompt_tokens, plan.max_prompt()));
    if (plan.is_for_speech()) {
        plan.prompt_tokens = plan.max_prompt();
        if (generation.prompt)
            model.notices.emplace_back("A speech model has its own prompt, whatever --prompt says.");
    }
    if (plan.prompt_tokens > plan.max_prompt())
        refuse("it is compiled for prompts of up to {} tokens, and --prompt is {}", plan.max_prompt(),
               plan.prompt_tokens);
    const int room = plan.most_new_tokens(plan.prompt_tokens);
    plan.new_tokens = generation.tokens.value_or(std::min(default_new_tokens, room));
    if (plan.new_tokens > room)
        refuse("its KV cache has room for {} tokens after this prompt, and --tokens is {}", room,
               plan.new_tokens);
}

}  // namespace vpu
