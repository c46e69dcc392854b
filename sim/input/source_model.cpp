#include "sim/input/source_model.h"

#include <boost/algorithm/string/predicate.hpp>

#include "models/isa/platform.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/blob/containers/formats.h"
#include "sim/input/parameters.h"
#include "sim/io/deferred_signals.h"
#include "sim/io/naming.h"
#include "sim/io/python.h"
#include "sim/io/yaml.h"

namespace vpu {
namespace {

struct ListOption {
    std::string_view key;
    std::vector<std::string> CompileChoice::*values;
};

constexpr std::array<ListOption, 5> list_options{{{"shape", &CompileChoice::shapes},
                                                  {"input_type", &CompileChoice::input_types},
                                                  {"input_layout", &CompileChoice::input_layouts},
                                                  {"property", &CompileChoice::properties},
                                                  {"parameter", &CompileChoice::parameters}}};

/// A list stands for a shape.
std::string text_or_shape(const YamlNode& node) {
    if (node.kind() != YamlNode::Kind::list) return node.text();
    std::string shape;
    for (const YamlNode& size : node.items()) shape += (shape.empty() ? "" : "x") + size.text();
    return shape;
}

/// One value, a list of them, or a map of names to values.
std::vector<std::string> texts_of(const YamlNode& node) {
    std::vector<std::string> texts;
    if (node.kind() == YamlNode::Kind::map) {
        for (const YamlNode& value : node.entries())
            texts.push_back(value.key() + '=' + text_or_shape(value));
    } else if (node.kind() == YamlNode::Kind::list) {
        for (const YamlNode& item : node.items()) texts.push_back(item.text());
    }
    const auto is_size = [](const std::string& text) {
        return text.find_first_not_of("0123456789") == text.npos;
    };
    const bool is_one =
        node.kind() == YamlNode::Kind::scalar || (!texts.empty() && std::ranges::all_of(texts, is_size));
    return is_one ? std::vector{text_or_shape(node)} : texts;
}

PythonChild start_model_command() { return {"_model_command", "compiling a model with Intel's compiler"}; }

int stock_tiles(int platform) { return load_parameters({std::to_string(platform)}).tiles; }

Json question_for(const std::string& path, const CompileChoice& choice, CompileTarget target) {
    const int most = most_tiles_for(target);
    if (choice.tiles > most)
        refuse("{}: it cannot be compiled for {} tiles, since this {} has {}", path, *choice.tiles,
               target.platform, most);
    const std::optional<int> tiles =
        choice.tiles || most == stock_tiles(target.platform) ? choice.tiles : most;
    Json typed{{"platform", std::to_string(target.platform)},
               {"tiles", tiles ? Json(*tiles) : Json()},
               {"profile", choice.profile},
               {"openvino", choice.release}};
    for (const auto& [key, values] : list_options) typed[std::string(key)] = choice.*values;
    return typed;
}

/// The parts are the model's path, and its content if there is no such file.
CompiledSource compile_parts(const Json& typed, std::vector<std::string_view> parts) {
    const DeferredSignals until_python_has_ended_the_compiler;
    PythonChild python = start_model_command();  // it keeps the blob in the cache for as long as it lives
    // Paths go beside the JSON, since they need not be UTF-8.
    Message paths = python.ask(typed, std::move(parts)).parts;
    const std::string blob = paths.at(paths.size() - 1);
    paths.pop_back();
    return {naming(blob, [&] { return map_file(blob); }), blob, std::move(paths)};
}

}  // namespace

std::vector<std::string> CompileChoice::options() const {
    std::vector<std::string> all;
    for (const auto& [key, values] : list_options) {
        std::string name(key);
        std::ranges::replace(name, '_', '-');
        for (const std::string& value : this->*values) all.push_back(fmt::format("--{} {}", name, value));
    }
    if (tiles) all.push_back(fmt::format("--tiles {}", *tiles));
    if (profile) all.emplace_back("--profile");
    if (!release.empty()) all.push_back("--openvino " + release);
    return all;
}

CompileChoice CompileChoice::with(const CompileSettings& settings) const {
    CompileChoice changed = *this;
    for (const auto& [option, name, value] : settings) {
        if (option == "tiles") changed.tiles = std::stoi(value);
        if (option == "profile") changed.profile = value == "true";
        for (const auto& [key, values] : list_options) {
            if (key == option) (changed.*values).push_back(fmt::format("{}={}", name, value));
        }
    }
    return changed;
}

CompileChoice read_compile_choice(const YamlNode& node) {
    CompileChoice choice;
    std::vector<std::string> keys{"tiles", "profile", "openvino"};
    for (const auto& [key, values] : list_options) {
        keys.emplace_back(key);
        if (const YamlNode* list = node.find(key)) choice.*values = texts_of(*list);
    }
    node.allow_keys(keys);
    if (const YamlNode* tiles = node.find("tiles"))
        choice.tiles = static_cast<int>(tiles->integer(1, max_tiles));
    if (const YamlNode* profile = node.find("profile")) choice.profile = profile->flag();
    if (const YamlNode* release = node.find("openvino")) choice.release = release->text();
    return choice;
}

SourceFormat source_format_of(const std::string& path, Bytes content) {
    if (is_openvino_ir(content)) return SourceFormat::openvino_ir;
    if (is_litert_model(content))
        return is_litert_source(content) ? SourceFormat::tflite : SourceFormat::none;
    const bool may_be_onnx = is_onnx_model(content) || boost::iends_with(path, ".onnx");
    return may_be_onnx && is_onnx_source(content) ? SourceFormat::onnx : SourceFormat::none;
}

SourceFormat source_format_of(const std::string& path) {
    try {
        return source_format_of(path, map_file(path).bytes);
    } catch (const BadInput&) {
        return SourceFormat::none;
    }
}

std::vector<std::string> weight_files_of(const std::string& path) {
    if (!is_source_model(path)) return {};
    try {
        return start_model_command().ask(Json::object(), {path}).parts;
    } catch (const BadInput&) {
        return {};  // compiling it reports the fault
    }
}

CompiledSource compile_source(const std::string& path, const CompileChoice& choice, CompileTarget target) {
    return compile_parts(question_for(path, choice, target), {path});
}

SharedBytes compile_onnx(Bytes model, CompileTarget target) {
    const std::string name = "model.onnx";
    return compile_parts(question_for(name, {}, target), {name, as_text(model)}).blob;
}

std::vector<std::string> openvino_lines(const std::string& path, const CompileChoice& choice,
                                        CompileTarget target) {
    Json typed = question_for(path, choice, target);
    typed["lines"] = true;
    const DeferredSignals until_python_has_ended_the_compiler;
    return start_model_command().ask(typed, {path}).fields.at("lines");
}

int most_tiles_for(CompileTarget target) { return std::min(stock_tiles(target.platform), target.tiles); }

}  // namespace vpu
