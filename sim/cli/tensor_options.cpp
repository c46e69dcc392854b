#include "sim/cli/tensor_options.h"

#include <unistd.h>

#include <chrono>
#include <iostream>

#include "models/support/error.h"
#include "sim/cli/number_option.h"
#include "sim/input/npy.h"
#include "sim/input/tensor_files.h"
#include "sim/io/output.h"
#include "sim/session/values/layer_folder.h"

namespace vpu {
namespace {

std::vector<Tensor> read_tensors(const std::vector<std::string>& arguments) {
    std::vector<Tensor> tensors;
    for (const std::string& argument : arguments) {
        const auto [name, path] = split_tensor_argument(argument);
        tensors.emplace_back(read_npy(path)).name = name;
    }
    return tensors;
}

/// A line on standard error that appears once the work has taken a second, and is gone afterwards.
class TensorProgress {
public:
    TensorProgress() = default;
    TensorProgress(const TensorProgress&) = delete;
    TensorProgress& operator=(const TensorProgress&) = delete;
    ~TensorProgress() {
        if (percent_ >= 0) std::cerr << "\r\033[K";
    }

    void show(double share) {
        const int percent = static_cast<int>(100 * share);
        if (percent == percent_ || std::chrono::steady_clock::now() - start_ < std::chrono::seconds(1))
            return;
        percent_ = percent;
        std::cerr << fmt::format("\rComputing tensors: {}% of the tasks", percent);
    }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    int percent_ = -1;
};

void warn_of(std::string_view fault, const std::string& layer) {
    tell(fmt::format("values {} the NPU's fp16 in '{}'", fault, layer));
}

ExitStatus report_mismatches(const std::vector<OutputSummary>& outputs) {
    ExitStatus status = ExitStatus::fine;
    for (const auto& [name, type, shape, error] : outputs) {
        if (!error || error->matches()) continue;
        const std::string whole = fmt::format("its relative L2 error is {:.3g}, and {:g} is allowed",
                                              error->relative_l2, error->tolerance);
        tell(fmt::format("the output '{}' is not as expected: {}", name,
                         error->wrong_part.empty() ? whole : error->wrong_part));
        status = ExitStatus::finding;
    }
    return status;
}

}  // namespace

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

TensorOptions::TensorOptions(CLI::App& command) {
    const auto add = [&](const char* option, auto& value, const char* type, const char* help) {
        return command.add_option(option, value, help)
            ->type_name(type)
            ->group("Tensors")
            ->allow_extra_args(false)
            ->check([](const std::string& text) { return text.empty() ? "the value is empty" : ""; });
    };
    add("--input", inputs_, "[NAME=]FILE", "An input, as a .npy file; the outputs are then computed");
    add("--weights", weights_, "FILE", "For a weightless export: the .bin of the model that it came from");
    add("--output-dir", output_folder_, "DIR", "Write each output to DIR/NAME.npy");
    auto* expect = add("--expect", expected_, "[NAME=]FILE", "Compare an output; exit with 1 if it differs");
    add("--tolerance", tolerance_, "FLOAT", "The relative L2 error that --expect allows")
        ->transform(number_between(0, 1000))
        ->capture_default_str()
        ->needs(expect);
    add("--dump-layers", layer_folder_, "DIR", "Write each layer's output, and an index, to DIR");
    add("--threads", threads_, "INT", "Threads for the arithmetic (default: one per core)")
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

Outputs TensorOptions::outputs(const Blob& blob) const { return outputs(output_paths(blob, output_folder_)); }

Outputs TensorOptions::outputs(const Package& package) const {
    return outputs(output_paths(names_of(package.outputs), output_folder_));
}

Outputs TensorOptions::outputs(const std::vector<std::string>& output_paths) const {
    Outputs files;
    if (!layer_folder_.empty()) {
        files.add_folder("--dump-layers", layer_folder_);
        files.add_implied("--dump-layers", std::filesystem::path(layer_folder_) / "index.json");
    }
    if (!output_folder_.empty()) {
        files.add_folder("--output-dir", output_folder_);
        for (const std::string& path : output_paths) files.add_implied("--output-dir", path);
    }
    return files;
}

bool TensorOptions::wants_tensors() const {
    return !inputs_.empty() || !expected_.empty() || !output_folder_.empty() || !layer_folder_.empty();
}

TensorRun TensorOptions::run(Blob& blob, const NpuParameters& parameters, const RunOptions& options) const {
    if (!wants_tensors()) {
        TensorRun timed{simulate_at_given_shapes(blob, parameters, options, threads_)};
        timed.analysis = analyse(blob, timed.run);
        return timed;
    }

    TensorRequest request{read_tensors(inputs_), read_tensors(expected_), tolerance_, threads_};
    request.weights_path = weights_;
    TensorProgress progress;
    if (isatty(STDERR_FILENO) != 0) request.on_progress = [&](double share) { progress.show(share); };
    LayerFolder layers(layer_folder_, with_files({blob.path}));
    if (!layer_folder_.empty()) request.on_layer = [&](const LayerOutput& output) { layers.add(output); };

    TensorRun computed = simulate_with_tensors(blob, parameters, options, std::move(request));
    // A report may go into one of the folders, also after a stall.
    for (const std::string& folder : {output_folder_, layer_folder_}) {
        if (!folder.empty()) make_folder(folder);
    }
    if (!computed.run.stall.empty()) return computed;
    if (!layer_folder_.empty()) layers.write_index();
    write_outputs(computed.outputs);
    return computed;
}

PackageRun TensorOptions::run(const Package& package, PackageRequest request) const {
    if (wants_tensors())
        request.tensors = {read_tensors(inputs_), read_tensors(expected_), tolerance_, threads_};
    PackageRun computed = run_package(package, std::move(request));
    if (!output_folder_.empty()) make_folder(output_folder_);
    write_outputs(computed.outputs);
    return computed;
}

void TensorOptions::write_outputs(const std::vector<Tensor>& outputs) const {
    if (output_folder_.empty()) return;
    const std::vector<std::string> paths = output_paths(names_of(outputs), output_folder_);
    for (std::size_t index = 0; index < paths.size(); ++index)
        write_output(paths[index], to_npy(outputs[index]));
}

ExitStatus report_values(const Analysis& analysis) {
    if (!analysis.values) return ExitStatus::fine;
    if (const auto& layer = analysis.values->first_overflow)
        warn_of("overflow", analysis.layers[*layer].name);
    if (const auto& layer = analysis.values->first_underflow)
        warn_of("underflow", analysis.layers[*layer].name);
    return report_mismatches(analysis.values->outputs);
}

ExitStatus report_values(const PackageRun& run, const PackageReport& report) {
    if (!run.summaries) return ExitStatus::fine;
    for (const std::string fault : {"overflow", "underflow"}) {
        if (const PackageReport& layer = report["tensors"]["first_" + fault]; !layer.is_null())
            warn_of(fault, layer);
    }
    return report_mismatches(*run.summaries);
}

}  // namespace vpu
