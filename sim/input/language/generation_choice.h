#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace vpu {

class YamlNode;

/// What a language model is to generate, and how NPUW is to compile it.
struct GenerationChoice {
    std::optional<int> prompt, tokens, max_prompt, min_response;
    std::string weights, prefill_hint, generate_hint;

    /// Each that is given, as the command line spells it.
    [[nodiscard]] std::vector<std::string> options() const;
};

struct LengthOption {
    std::string_view name, help;
    std::optional<int> GenerationChoice::*value;
    int most;
};

struct WordOption {
    std::string_view name, help;
    std::string GenerationChoice::*value;
    std::vector<std::string> words;

    /// As `words` spells it.
    [[nodiscard]] std::optional<std::string> word_for(std::string_view typed) const;
};

/// The first two are those that a compiled model can still take.
extern const std::array<LengthOption, 4> length_options;
const std::array<WordOption, 3>& word_options();

/// Reads the `generation` of a suite's entry.
GenerationChoice read_generation_choice(const YamlNode& node);

}  // namespace vpu
