#include "sim/cli/tensor_options.h"

#include "sim/cli/number_option.h"
#include "sim/input/npy.h"
#include "sim/input/tensor_files.h"
#include "sim/io/output.h"
#include "sim/report/layer_folder.h"

namespace vpu {

/// Names and paths may both have a `=` in them, so this looks for the split that leaves a file.
TensorArgument split_tensor_argument(const std::string& text) {
    std::error_code ignored;
    // A server's jobs end here, so no part of a client's name is ever tried as a path.
    if (const std::size_t last = text.rfind('=');
        last != std::string::npos && text[last + 1] == '/' &&
        std::filesystem::is_regular_file(text.substr(last + 1), ignored))
        return {text.substr(0, last), text.substr(last + 1)};
    for (std::size_t at = text.find('='); at != std::string::npos; at = text.find('=', at + 1)) {
        if (std::filesystem::exists(text.substr(at + 1), ignored))
            return {text.substr(0, at), text.substr(at + 1)};
    }
    const std::size_t first = text.find('=');
    if (first == std::string::npos || std::filesystem::exists(text, ignored)) return {"", text};
    if (first + 1 == text.size()) refuse("'{}' names no file; write NAME=FILE.npy", text);
    return {text.substr(0, first), text.substr(first + 1)};
}

std::vector<Tensor> read_tensors(const std::vector<std::string>& arguments) {
    std::vector<Tensor> tensors;
    for (const std::string& argument : arguments) {
        const auto [name, path] = split_tensor_argument(argument);
        tensors.emplace_back(read_npy(path)).name = name;
    }
    return tensors;
}

TensorOptions::TensorOptions(CLI::App& command, RunOptions& options) {
    const auto add = [&](const char* option, auto& value, const char* type, const char* help) {
        return command.add_option(option, value, help)
            ->type_name(type)
            ->group("Tensors")
            ->allow_extra_args(false)
            ->check([](const std::string& text) { return text.empty() ? "the value is empty" : ""; });
    };
    auto* input =
        add("--input", inputs_, "[NAME=]FILE", "An input, as a .npy file; the outputs are then computed");
    add("--weights", weights_, "FILE", "For a weightless export: the .bin of the model that it came from");
    add("--output-dir", output_folder_, "DIR", "Write each output to DIR/NAME.npy");
    auto* expect = add("--expect", expected_, "[NAME=]FILE", "Compare an output; exit with 1 if it differs");
    add("--tolerance", tolerance_, "FLOAT", "The relative L2 error that --expect allows")
        ->transform(number_between(0, 1000))
        ->capture_default_str()
        ->needs(expect);
    auto* dump =
        add("--dump-layers", layer_folder_, "DIR", "Write each layer's output, and an index, to DIR");
    command.add_flag("--stacked", stacked_, "Every tensor has one more leading axis, of samples")
        ->group("Tensors")
        ->needs(input)
        ->excludes(dump);
    add("--threads", options.threads, "INT", "Threads for the arithmetic (default: one per core)")
        ->transform(integer_between(1, 256));
}

std::vector<std::string> TensorOptions::with_files(std::vector<std::string> paths) const {
    for (const auto* arguments : {&inputs_, &expected_}) {
        for (const std::string& argument : *arguments) paths.push_back(split_tensor_argument(argument).path);
    }
    if (weights_.empty()) return paths;
    paths.push_back(weights_);
    // Either half of an IR stands for both.
    for (const char* half : {".xml", ".bin"})
        paths.push_back(std::filesystem::path(weights_).replace_extension(half));
    return paths;
}

void TensorOptions::add_outputs(const CompiledModel& model, Outputs& outputs) const {
    if (!layer_folder_.empty()) {
        outputs.add_folder("--dump-layers", layer_folder_);
        outputs.add_implied("--dump-layers", std::filesystem::path(layer_folder_) / "index.json");
    }
    if (output_folder_.empty()) return;
    outputs.add_folder("--output-dir", output_folder_);
    std::vector<std::string> names = names_of(model.outputs);
    if (!model.is_package) {
        for (const BlobTensor& output : model.blobs().front()->outputs) {
            if (!output.sizes_of) names.push_back(output.name);
        }
    }
    for (const std::string& path : output_paths(names, output_folder_))
        outputs.add_implied("--output-dir", path);
}

std::optional<TensorRequest> TensorOptions::request(const std::vector<std::string>& files_read) const {
    if (inputs_.empty() && expected_.empty() && output_folder_.empty() && layer_folder_.empty())
        return std::nullopt;
    TensorRequest request{read_tensors(inputs_), read_tensors(expected_), tolerance_};
    request.stacked = stacked_;
    request.weights_path = weights_;
    if (!layer_folder_.empty())
        request.store_layer = std::bind_front(&LayerFolder::store, LayerFolder{layer_folder_, files_read});
    return request;
}

void TensorOptions::write(const Result& result) const {
    // A report may go into one of the folders, also after a stall.
    if (!layer_folder_.empty()) make_folder(layer_folder_);
    if (!layer_folder_.empty() && result.stall.empty()) LayerFolder{layer_folder_}.write_index(result);
    write_outputs(result.outputs);
}

void TensorOptions::write_outputs(const std::vector<Tensor>& outputs) const {
    if (output_folder_.empty()) return;
    make_folder(output_folder_);
    const std::vector<std::string> paths = output_paths(names_of(outputs), output_folder_);
    for (std::size_t index = 0; index < paths.size(); ++index)
        write_output(paths[index], to_npy(outputs[index]));
}

}  // namespace vpu
