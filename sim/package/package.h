#pragma once

#include <optional>

#include "sim/input/blob/blob.h"
#include "sim/input/blob/mapped_file.h"
#include "sim/input/config.h"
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

struct PackagePart {
    bool on_npu = false;
    std::vector<std::string> inputs, outputs;
    std::int64_t macs = 0;
    SharedBytes content;             ///< a blob, or an ONNX model
    std::vector<ModelPort> forms;    ///< of an NPU part's outputs, as the model has them
    std::vector<std::string> masks;  ///< those of them that a later part's softmax takes

    /// Where an NPU part's values may have left fp16's range, its stand-in computes them on the CPU.
    std::optional<SharedBytes> stand_in;  ///< the same nodes, as an ONNX model
    std::string no_stand_in;              ///< why there can be none; then such a run is refused
    std::string delicate_node;            ///< one whose loss no run would notice, such as a logarithm

    /// Of an NPU part. `name` stands for its path.
    [[nodiscard]] Blob blob(const std::string& name) const;
};

struct PlacedNode {
    std::string name, type;
    bool on_npu = false;
    bool runs = false;  ///< otherwise it was computed while compiling, or no output needs it
    std::optional<std::size_t> part;
    std::string reason;  ///< why it is on the CPU
    std::optional<std::int64_t> macs;
};

/// A model that is split between the NPU and the CPU. Its parts run in their order.
struct Package {
    std::string path, model;
    ConfigChoice chip;  ///< that it was compiled for
    std::vector<ModelPort> inputs, outputs;
    std::vector<PackagePart> parts;
    std::vector<PlacedNode> nodes;
    std::vector<std::string> notices;

    /// Overrides without a config's name apply to the package's own chip.
    [[nodiscard]] ConfigChoice chip_with(const ConfigChoice& chosen) const;

    /// None if there are no MACs, or if some depend on the data.
    [[nodiscard]] std::optional<double> npu_mac_percent() const;

    [[nodiscard]] bool is_output(const std::string& tensor) const;

    /// Whether a later part on that device reads the tensor.
    [[nodiscard]] bool is_read_after(std::size_t part, const std::string& tensor, bool on_npu) const;
};

constexpr std::string_view device_name(bool on_npu) { return on_npu ? "npu" : "cpu"; }

/// For an option that only one blob can take.
[[noreturn]] void refuse_for_package(std::string_view option);

/// By its content. False for a file that cannot be read.
bool is_package(const std::string& path);

/// The config for a blob of this file: `chip_with` for a package, and otherwise the chosen one.
ConfigChoice config_for_file(const std::string& path, const ConfigChoice& chosen);

/// Opens no other file. Every refusal starts with the path.
Package read_package(const std::string& path);
Package read_package(const SharedBytes& file, const std::string& path);

}  // namespace vpu
