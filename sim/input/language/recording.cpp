#include <filesystem>

#include "sim/input/blob/byte_reader.h"
#include "sim/input/language/language_model.h"
#include "sim/input/parameters.h"
#include "sim/io/deferred_signals.h"
#include "sim/io/naming.h"
#include "sim/io/python.h"

// A recording is the size of its manifest in eight bytes, that manifest as JSON, and the blobs.
// vpu_sim/_llm/recorder.py writes it, and only the user's cache holds it.
namespace vpu {
namespace {

constexpr std::string_view speech_encoder_file = "openvino_encoder_model.xml";
constexpr int npuw_length_step = 64;

/// GenAI's own, and larger only where it would refuse the prompt or cut the response short.
std::pair<int, int> prompt_and_response_limits(const GenerationChoice& choice) {
    const int max_prompt =
        align_up(choice.max_prompt.value_or(align_up(choice.prompt.value_or(1), default_prompt_tokens)),
                 npuw_length_step);
    const int prompt = choice.prompt.value_or(std::min(max_prompt, default_prompt_tokens));
    if (prompt > max_prompt) refuse("--prompt {} is longer than --max-prompt {}", prompt, *choice.max_prompt);
    const int needed = prompt + choice.tokens.value_or(1) - 1 - max_prompt;
    const int min_response =
        align_up(choice.min_response.value_or(std::max(needed, default_new_tokens)), npuw_length_step);
    if (needed > min_response)
        refuse("this prompt and --tokens {} need a --min-response of {}", *choice.tokens, needed);
    return {max_prompt, min_response};
}

Json question_for(const GenerationChoice& generation, const CompileChoice& compile, CompileTarget target,
                  bool is_speech) {
    for (const std::string& option : compile.options()) {
        if (!option.starts_with("--property") && !option.starts_with("--openvino"))
            refuse("{} does not apply to a language model; give GenAI's options with --property", option);
    }
    if (is_speech && (generation.max_prompt || generation.min_response))
        refuse("GenAI sets the longest prompt and response of a speech model itself");
    const auto [max_prompt, min_response] =
        is_speech ? std::pair(0, 0) : prompt_and_response_limits(generation);

    std::vector<std::string> properties = compile.properties;
    if (!generation.prefill_hint.empty()) properties.push_back("PREFILL_HINT=" + generation.prefill_hint);
    if (!generation.generate_hint.empty()) properties.push_back("GENERATE_HINT=" + generation.generate_hint);
    const std::string platform = std::to_string(target.platform);
    std::vector chip{"--platform=" + platform};
    if (target.tiles < load_parameters({platform}).tiles)
        chip.push_back(fmt::format("--set=tiles={}", target.tiles));
    return {{"chip", chip},
            {"is_speech", is_speech},
            {"weights", generation.weights},
            {"max_prompt", max_prompt},
            {"min_response", min_response},
            {"property", properties},
            {"openvino", compile.release}};
}

void read_recording(const SharedBytes& file, CompiledModel& model) {
    ByteReader reader(file.bytes, "the recording");
    const Json manifest = Json::parse(as_text(reader.take(reader.next<std::uint64_t>())));
    for (const std::uint64_t bytes : manifest.at("blob_bytes")) {
        const std::string name = fmt::format("part {}", model.parts.size());
        model.parts.push_back({std::make_shared<Blob>(load_blob(file.part(reader.take(bytes)), name))});
    }
    const auto calls_of = [&](const Json& list) {
        PartCalls calls;
        for (const Json& call : list) {
            if (calls.emplace_back(PartCall{call.at(0), call.at(1) == 1}).part >= model.parts.size())
                refuse("it calls a blob that it lacks");
        }
        return calls;
    };
    CallPlan& plan = model.plan.emplace(CallPlan{"OpenVINO GenAI", calls_of(manifest.at("encoder"))});
    for (const Json& stage : manifest.at("stages"))
        plan.stages.push_back(
            {stage.at("last_prompt"), calls_of(stage.at("prefill")), calls_of(stage.at("step"))});
    if (plan.is_for_speech())
        plan.stages.at(0).last_prompt = input_length(model, plan.stages[0].prefill, "input_ids");
}

/// The first describes the graph.
std::vector<std::string> model_files_in(const std::string& folder, const GenerationChoice& generation) {
    std::error_code ignored;
    const auto has = [&](std::string_view name) {
        return exists(std::filesystem::path(folder) / name, ignored);
    };
    std::vector<std::string> files{"openvino_model.xml", "openvino_model.bin"};
    if (!generation.weights.empty()) {
        files = {"config.json"};
    } else if (has(speech_encoder_file)) {
        files = {std::string(speech_encoder_file), "openvino_encoder_model.bin", "openvino_decoder_model.xml",
                 "openvino_decoder_model.bin", "generation_config.json"};
    } else if (has("openvino_language_model.xml")) {
        refuse("it is a model of images and text, and only those of text or speech are supported");
    } else if (!has(files.front())) {
        refuse("this directory has no {}, as optimum-cli writes it{}", files.front(),
               has("config.json") ? "; for 'llm --weights', its config.json is enough" : "");
    }
    for (std::string& file : files) {
        if (!has(file)) refuse("it has no {}", file);
        file = std::filesystem::path(folder) / file;
    }
    return files;
}

}  // namespace

std::vector<std::string> exported_files_in(const std::string& folder) {
    std::vector<std::string> files;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
        const std::string name = entry.path().filename();
        if (name.starts_with("openvino_") || name.starts_with("tokenizer") || name.ends_with("config.json"))
            files.push_back(entry.path());
    }
    std::ranges::sort(files);
    return files;
}

CompiledModel record_model(const std::string& folder, const GenerationChoice& generation,
                           const CompileChoice& compile, CompileTarget target) {
    CompiledModel model{.path = folder, .weight_files = exported_files_in(folder)};
    const std::vector<std::string> files = naming(folder, [&] { return model_files_in(folder, generation); });
    const Json question = naming(folder, [&] {
        return question_for(generation, compile, target, files[0].ends_with(speech_encoder_file));
    });
    const DeferredSignals until_python_has_ended_the_compiler;
    PythonChild python("_llm_command", "compiling a language model");  // it keeps the recording in the cache
    model.cache_path = python.ask(question, {files.begin(), files.end()}).parts.at(0);
    naming(fmt::format("{}, compiled into {} (which you may delete)", folder, model.cache_path), [&] {
        try {
            read_recording(map_file(model.cache_path), model);
        } catch (const Json::exception&) {
            refuse("its manifest is damaged");
        }
    });
    if (!generation.weights.empty())
        model.notices.push_back(fmt::format(
            "The graph was built from config.json, with placeholder weights in {}.", generation.weights));
    return model;
}

}  // namespace vpu
