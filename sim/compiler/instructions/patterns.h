#pragma once

#include <optional>

#include "sim/compiler/ir/graph.h"

namespace vpu::compiler::lowering {

/// Looks backwards from a value. Every question accepts `no_value`, so that they can be chained.
class Patterns {
public:
    explicit Patterns(const Graph& graph);

    [[nodiscard]] const Node* writer(ValueId value) const;
    /// The node that computes the value, if it is of that operator.
    [[nodiscard]] const Node* writer(ValueId value, std::string_view op) const;
    [[nodiscard]] ValueId input(ValueId value, std::string_view op, std::size_t index = 0) const;
    [[nodiscard]] std::optional<float> scalar(ValueId value) const;
    [[nodiscard]] bool is_about(ValueId value, double number) const;
    /// `x`, if the value is `x op number`, or `number op x` for `Add` and `Mul`.
    [[nodiscard]] ValueId beside(ValueId value, std::string_view op, double number) const;
    /// `x`, if the value is its square.
    [[nodiscard]] ValueId squared(ValueId value) const;

private:
    const Graph& graph_;
    std::vector<int> writers_;
};

/// Whether a `MatMul` multiplies columns with rows, and so sums nothing.
bool is_outer_product(const Graph& graph, const Node& product);

}  // namespace vpu::compiler::lowering
