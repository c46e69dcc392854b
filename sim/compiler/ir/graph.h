#pragma once

#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "models/isa/data_type.h"
#include "models/support/units.h"
#include "sim/compiler/ir/refusal.h"

// L5: the framework's graph, with static shapes.
namespace vpu::compiler {

using Shape = std::vector<std::int64_t>;

/// Sizes, strides and pads stay below this, so that a product of two cannot overflow.
constexpr std::int64_t max_elements = std::int64_t{1} << 31;

/// Refuses a negative size, and too many elements or axes.
std::int64_t elements(std::span<const std::int64_t> shape);

/// `1x3x224x224`, with `?` for a dynamic size.
std::string shape_text(const Shape& shape);

/// Counts from the end if it is negative. Refuses one that is out of range.
int axis_in(std::int64_t axis, std::size_t rank);

/// As NumPy does it. Refuses shapes that do not fit.
Shape broadcast_shapes(Shape first, Shape second);

using ValueId = int;
constexpr ValueId no_value = -1;  ///< an optional input that is left out

/// Every constant is row-major `float` if its type is a float, and `int64_t` otherwise.
using Constant = std::variant<std::vector<float>, std::vector<std::int64_t>>;

struct Value {
    std::string name;
    DataType type = DataType::unknown;  ///< a bool is `u8`
    Shape shape;
    std::shared_ptr<const Constant> constant;
    bool is_boolean = false;
};

using Attribute =
    std::variant<std::int64_t, float, std::string, std::vector<std::int64_t>, std::vector<float>>;

/// An ONNX operator, in the form of opset 18 whatever the model's opset: axes, pads and bounds are inputs
/// where they are so there. `auto_pad` and `ceil_mode` are resolved into `pads`, and a convolution or pool
/// always has `kernel_shape`, `strides`, `dilations` and `pads`.
struct Node {
    std::string name;  ///< unique; it becomes the layer's name
    std::string op;
    std::vector<ValueId> inputs, outputs;
    std::map<std::string, Attribute, std::less<>> attributes;

    template <typename T>
    [[nodiscard]] T attribute(std::string_view key, const T& otherwise) const {
        const auto found = attributes.find(key);
        const T* value = found == attributes.end() ? nullptr : std::get_if<T>(&found->second);
        return value != nullptr ? *value : otherwise;
    }
    [[nodiscard]] std::int64_t number(std::string_view key, std::int64_t otherwise) const {
        return attribute(key, otherwise);
    }
    [[nodiscard]] bool has(std::size_t input) const {
        return input < inputs.size() && inputs[input] != no_value;
    }
};

/// Nodes are in an order in which they can run. None has only constant inputs, except that a
/// `DequantizeLinear` of a constant is kept, so that quantised weights stay integers.
struct Graph {
    std::string name;
    std::vector<Value> values;
    std::vector<Node> nodes;
    std::vector<ValueId> inputs, outputs;
    /// The nodes that were left out because they are not understood. Such a graph is only good for
    /// finding what else is unsupported: those nodes' results have become inputs.
    std::vector<RefusedNode> unsupported;
    std::vector<std::string> weight_files;  ///< that were read beside the model
};

/// Removes the nodes and constants that no output needs.
void remove_unused(Graph& graph);

}  // namespace vpu::compiler
