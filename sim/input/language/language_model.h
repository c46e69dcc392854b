#pragma once

#include "sim/input/compiled_model.h"
#include "sim/input/language/generation_choice.h"

// Models whose blobs NPUW calls. Each part is one blob, and `CompiledModel::plan` has the order.
namespace vpu {

constexpr int default_prompt_tokens = 1024, default_new_tokens = 128;

/// Has OpenVINO GenAI compile the model in the folder for the virtual NPU, unless the user's cache has that.
CompiledModel record_model(const std::string& folder, const GenerationChoice& generation,
                           const CompileChoice& compile, CompileTarget target);

/// What optimum-cli has written into such a folder, and no output may replace.
std::vector<std::string> exported_files_in(const std::string& folder);

/// Whether NPUW has exported or cached the file. One that cannot be read is refused.
bool holds_npuw_model(const std::string& path);
CompiledModel read_npuw_model(const std::string& path);

/// The innermost size of the input of that name, in the first of the calls that has one; else 0.
int input_length(const CompiledModel& model, const PartCalls& calls, std::string_view input);

/// The tokens that one pass through the layers takes.
int chunk_tokens_of(const CompiledModel& model, const PartCalls& calls);

/// Sets the plan's lengths, and refuses those that do not fit its blobs.
void choose_lengths(CompiledModel& model, const GenerationChoice& generation);

}  // namespace vpu
