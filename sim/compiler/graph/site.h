#pragma once

#include <optional>
#include <span>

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

ValueId add_constant(Graph& graph, DataType type, Shape shape, Constant content);
ValueId add_integers(Graph& graph, Integers numbers);

/// A node in its graph, with checked access to its operands.
struct Site {
    Graph& graph;
    Node& node;

    [[nodiscard]] const Value& input(std::size_t index) const;
    [[nodiscard]] const Shape& shape(std::size_t index = 0) const { return input(index).shape; }
    [[nodiscard]] Value& output(std::size_t index = 0) const { return graph.values[node.outputs[index]]; }

    /// The content of an input that must be a constant; empty if the input is left out.
    [[nodiscard]] const Integers& integers(std::size_t index) const;
    [[nodiscard]] const Reals& reals(std::size_t index) const;

    /// The attribute `axis`, of the first input.
    [[nodiscard]] std::size_t axis(std::int64_t otherwise) const {
        return axis_in(node.number("axis", otherwise), shape().size());
    }

    void set_input(std::size_t index, ValueId value) const;
};

}  // namespace vpu::compiler
