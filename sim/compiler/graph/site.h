#pragma once

#include <optional>
#include <span>

#include "models/support/error.h"
#include "sim/compiler/ir/graph.h"

namespace vpu::compiler {

using Integers = std::vector<std::int64_t>;
using Reals = std::vector<float>;

/// A valid node that the compiler cannot handle. The message says why.
class Unsupported : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Of a node that is not valid.
[[noreturn]] void refuse_node(const Node& node, const std::string& reason);

/// Sizes, strides and pads stay below this, so that a product of two cannot overflow.
constexpr std::int64_t max_elements = std::int64_t{1} << 31;

/// Refuses a negative size, and too many elements or axes.
std::int64_t elements(std::span<const std::int64_t> shape);

/// `1x3x224x224`, with `?` for a dynamic size.
std::string shape_text(const Shape& shape);

/// Counts from the end if it is negative. Refuses one that is out of range.
std::size_t axis_in(std::int64_t axis, std::size_t rank);

ValueId add_constant(Graph& graph, DataType type, Shape shape, Constant content);
ValueId add_integers(Graph& graph, Integers numbers);

/// A node in its graph, with checked access to its operands.
struct Site {
    Graph& graph;
    Node& node;

    [[nodiscard]] bool has(std::size_t input) const {
        return input < node.inputs.size() && node.inputs[input] != no_value;
    }
    [[nodiscard]] const Value& input(std::size_t index) const;
    [[nodiscard]] const Shape& shape(std::size_t index = 0) const { return input(index).shape; }
    [[nodiscard]] Value& output(std::size_t index = 0) const { return graph.values[node.outputs[index]]; }

    /// The content of an input that must be a constant; empty if the input is left out.
    [[nodiscard]] const Integers& integers(std::size_t index) const;
    [[nodiscard]] const Reals& reals(std::size_t index) const;

    [[nodiscard]] std::int64_t number(std::string_view key, std::int64_t otherwise) const {
        return node.attribute(key, otherwise);
    }
    /// The attribute `axis`, of the first input.
    [[nodiscard]] std::size_t axis(std::int64_t otherwise) const {
        return axis_in(number("axis", otherwise), shape().size());
    }

    void set_input(std::size_t index, ValueId value) const;
};

/// What a `Slice` takes along one axis.
struct Span {
    std::int64_t first = 0, step = 1, count = 0;
};

std::vector<Span> slice_spans(const Site& site);

}  // namespace vpu::compiler
