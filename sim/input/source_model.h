#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/input/blob/mapped_file.h"

// Models that are still to be compiled, and Intel's compiler, which the Python package runs.
namespace vpu {

class YamlNode;

/// One option of the compiler, under its key in a suite's `compile`.
struct CompileSetting {
    std::string option;
    std::string name;  ///< of the input, property or parameter; empty for `tiles` and `profile`
    std::string value;

    bool operator==(const CompileSetting&) const = default;
};

using CompileSettings = std::vector<CompileSetting>;

/// How to compile a model, as a user types it; vpu_sim/_intel/options.py reads the texts.
struct CompileChoice {
    std::vector<std::string> shapes, input_types, input_layouts, properties, parameters;
    std::optional<int> tiles;
    bool profile = false;
    std::string release;

    /// Each that is given, as the command line spells it.
    [[nodiscard]] std::vector<std::string> options() const;
    [[nodiscard]] CompileChoice with(const CompileSettings& settings) const;
};

/// Reads the `compile` of a suite's entry or of a scenario's stage.
CompileChoice read_compile_choice(const YamlNode& node);

enum class SourceFormat : std::uint8_t { none, onnx, openvino_ir, tflite };

/// `none` also for a model that carries a blob, and for a file that cannot be read.
SourceFormat source_format_of(const std::string& path);
SourceFormat source_format_of(const std::string& path, Bytes content);

inline bool is_source_model(const std::string& path) { return source_format_of(path) != SourceFormat::none; }

/// The files beside a model that hold its weights, as far as that can be told. None for any other file.
std::vector<std::string> weight_files_of(const std::string& path);

/// Where a blob is to run.
struct CompileTarget {
    int platform = 0;
    int tiles = 0;  ///< if the platform has more, the model is compiled for these
};

struct CompiledSource {
    SharedBytes blob;
    std::string cache_path;
    std::vector<std::string> weight_files;
};

/// Compiles the model, unless the user's cache has its blob.
CompiledSource compile_source(const std::string& path, const CompileChoice& choice, CompileTarget target);

/// The same for an ONNX model that is in no file, with the compiler's defaults.
SharedBytes compile_onnx(Bytes model, CompileTarget target);

/// Lines of Python that make OpenVINO compile the same blob, on a machine with that NPU.
std::vector<std::string> openvino_lines(const std::string& path, const CompileChoice& choice,
                                        CompileTarget target);

/// The most tiles that Intel's compiler can use there.
int most_tiles_for(CompileTarget target);

}  // namespace vpu
