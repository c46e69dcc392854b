#include "sim/input/language/generation_choice.h"

#include <fmt/format.h>

#include "models/support/limits.h"
#include "sim/io/text.h"
#include "sim/io/yaml.h"

namespace vpu {

const std::array<LengthOption, 4> length_options{
    {{"prompt", "Tokens of the prompt (default: 1024, or the longest if that is less)",
      &GenerationChoice::prompt, limits::prompt_tokens},
     {"tokens", "Tokens to generate (default: 128, or as many as fit)", &GenerationChoice::tokens,
      limits::new_tokens},
     {"max-prompt", "NPUW's MAX_PROMPT_LEN (default: 1024, or as the prompt needs)",
      &GenerationChoice::max_prompt, limits::prompt_tokens},
     {"min-response", "NPUW's MIN_RESPONSE_LEN (default: 128, or as the tokens need)",
      &GenerationChoice::min_response, limits::new_tokens}}};

const std::array<WordOption, 3>& word_options() {
    static const std::array<WordOption, 3> all{
        {{"weights",
          "Build the model from its config.json, with placeholder weights",
          &GenerationChoice::weights,
          {"int4-cw", "int4-g32", "int4-g64", "int4-g128", "int8", "nf4"}},
         {"prefill-hint", "NPUW's PREFILL_HINT", &GenerationChoice::prefill_hint, {"DYNAMIC", "STATIC"}},
         {"generate-hint",
          "NPUW's GENERATE_HINT",
          &GenerationChoice::generate_hint,
          {"FAST_COMPILE", "BEST_PERF"}}}};
    return all;
}

std::optional<std::string> WordOption::word_for(std::string_view typed) const {
    const auto word = std::ranges::find(words, fold_name(typed), fold_name);
    return word != words.end() ? std::optional(*word) : std::nullopt;
}

std::vector<std::string> GenerationChoice::options() const {
    std::vector<std::string> all;
    for (const LengthOption& option : length_options) {
        if (const auto& length = this->*option.value)
            all.push_back(fmt::format("--{} {}", option.name, *length));
    }
    for (const WordOption& option : word_options()) {
        if (const std::string& word = this->*option.value; !word.empty())
            all.push_back(fmt::format("--{} {}", option.name, word));
    }
    return all;
}

GenerationChoice read_generation_choice(const YamlNode& node) {
    GenerationChoice choice;
    std::vector<std::string> keys;
    for (const LengthOption& option : length_options) {
        if (const YamlNode* length = node.find(keys.emplace_back(fold_name(option.name))))
            choice.*option.value = static_cast<int>(length->integer(1, option.most));
    }
    for (const WordOption& option : word_options()) {
        const YamlNode* typed = node.find(keys.emplace_back(fold_name(option.name)));
        if (typed == nullptr) continue;
        choice.*option.value = option.word_for(typed->text()).value_or("");
        if ((choice.*option.value).empty())
            typed->reject(fmt::format("must be one of {}", fmt::join(option.words, ", ")));
    }
    node.allow_keys(keys);
    return choice;
}

}  // namespace vpu
