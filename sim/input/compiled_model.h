#pragma once

#include <functional>
#include <memory>

#include "sim/input/blob/blob.h"
#include "sim/input/blob/mapped_file.h"
#include "sim/input/config.h"
#include "sim/input/language/call_plan.h"
#include "sim/input/source_model.h"
#include "sim/input/tensor.h"

namespace vpu {

/// An input or output of the whole model, or of a part.
struct ModelPort {
    std::string name;
    ElementType type;
    std::optional<Shape> shape;  ///< an output's may differ from run to run
    /// Of the table whose entries an input picks on the NPU, so that a wrong index is refused by the input's
    /// name.
    std::optional<std::int64_t> table_entries;
};

/// Work for the NPU or for the CPU. A lone blob has only the first member.
struct Part {
    std::shared_ptr<Blob> blob;  ///< null on the CPU
    std::vector<std::string> inputs, outputs;
    std::int64_t macs = 0;
    /// Its nodes as an ONNX model. That of an NPU part is its stand-in, which computes on the CPU where
    /// values may have left fp16's range.
    std::optional<SharedBytes> onnx;
    std::string no_stand_in;         ///< why there can be none; then such a run is refused
    std::string delicate_node;       ///< one whose loss no run would notice, such as a logarithm
    std::vector<ModelPort> forms;    ///< of an NPU part's outputs, as the model has them
    std::vector<std::string> masks;  ///< those of them that a later part's softmax takes

    [[nodiscard]] bool on_npu() const { return blob != nullptr; }
};

struct PlacedNode {
    std::string name, type;
    bool on_npu = false;
    bool runs = false;  ///< otherwise it was computed while compiling, or no output needs it
    std::optional<std::size_t> part;
    std::string reason;  ///< why it is on the CPU
    std::optional<std::int64_t> macs;
};

/// Parts that run in their order, which are those of a package or one blob, or else as a plan calls them.
struct CompiledModel {
    std::string path;
    std::vector<Part> parts;
    std::optional<CallPlan> plan;

    // If `path` is a model that Intel's compiler made the blobs of.
    std::string cache_path;
    std::vector<std::string> weight_files;

    // From a package's manifest. One blob that is chosen from a package keeps the chip and the nodes.
    bool is_package = false;
    std::string source_name;
    ConfigChoice chip;  ///< that it was compiled for
    std::vector<ModelPort> inputs, outputs;
    std::vector<PlacedNode> nodes;
    std::vector<std::string> notices;

    [[nodiscard]] std::vector<Blob*> blobs() const;
    /// None if there are no MACs, or if some depend on the data.
    [[nodiscard]] std::optional<double> npu_mac_percent() const;
    /// The operators that a part runs, most frequent first.
    [[nodiscard]] std::vector<std::string> operators_of(std::size_t part) const;
    [[nodiscard]] std::int64_t node_count(std::size_t part) const;
    [[nodiscard]] bool is_output(const std::string& tensor) const;
    /// Whether a later part on that device reads the tensor.
    [[nodiscard]] bool is_read_after(std::size_t part, const std::string& tensor, bool on_npu) const;
};

constexpr std::string_view device_name(bool on_npu) { return on_npu ? "npu" : "cpu"; }

CompiledModel model_of(Blob blob);
/// The blob must outlive the model.
CompiledModel model_borrowing(Blob& blob);

/// A package, a blob in any container, or a model to compile, for which alone `target` is called.
/// `blob_index` chooses one blob of a file.
CompiledModel load_model(const std::string& path, std::optional<int> blob_index, const CompileChoice& compile,
                         const std::function<CompileTarget()>& target);

/// For an option that only a model which is still to be compiled takes.
void refuse_compile_options(const std::string& path, const CompileChoice& compile);

}  // namespace vpu
