#include <numbers>

#include "sim/compiler/instructions/optimisations.h"
#include "sim/compiler/instructions/patterns.h"

namespace vpu::compiler::lowering {
namespace {

/// `x`, if the value is `1 + erf(x / sqrt(2))`.
ValueId erf_gate_argument(const Patterns& patterns, ValueId value) {
    const ValueId scaled = patterns.input(patterns.beside(value, "Add", 1), "Erf");
    const ValueId divided = patterns.beside(scaled, "Div", std::numbers::sqrt2);
    return divided != no_value ? divided : patterns.beside(scaled, "Mul", 1 / std::numbers::sqrt2);
}

/// `x`, if the value is `1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))`.
ValueId tanh_gate_argument(const Patterns& patterns, ValueId value) {
    const ValueId scaled = patterns.input(patterns.beside(value, "Add", 1), "Tanh");
    const ValueId sum = patterns.beside(scaled, "Mul", std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
    const ValueId x = patterns.input(sum, "Add", 0);
    const ValueId cube = patterns.beside(patterns.input(sum, "Add", 1), "Mul", 0.044715);
    const bool multiplied =
        patterns.input(cube, "Mul", 0) == x && patterns.squared(patterns.input(cube, "Mul", 1)) == x;
    return multiplied || patterns.beside(cube, "Pow", 3) == x ? x : no_value;
}

/// `x`, if the node multiplies `x`, its gate and a half. Exporters differ in the order.
ValueId gelu_argument(const Patterns& patterns, const Node& node,
                      ValueId (*gate_argument)(const Patterns&, ValueId)) {
    for (const int side : {0, 1}) {
        const std::array factors{node.inputs[side], patterns.input(node.inputs[1 - side], "Mul", 0),
                                 patterns.input(node.inputs[1 - side], "Mul", 1)};
        for (int gate = 0; gate < 3; ++gate) {
            const ValueId x = gate_argument(patterns, factors.at(gate));
            const ValueId first = factors.at((gate + 1) % 3), second = factors.at((gate + 2) % 3);
            if (x != no_value && ((first == x && patterns.is_about(second, 0.5)) ||
                                  (second == x && patterns.is_about(first, 0.5))))
                return x;
        }
    }
    return no_value;
}

}  // namespace

const Pass fuse_gelu_pass{"fuse-gelu", "Runs a GELU that is written out with Erf or Tanh as one kernel"};

void fuse_gelu(Graph& graph) {
    const Patterns patterns(graph);
    for (Node& node : graph.nodes) {
        if (node.op != "Mul") continue;
        if (const ValueId x = gelu_argument(patterns, node, erf_gate_argument); x != no_value) {
            node = {node.name, "Gelu", {x}, node.outputs, {}};
        } else if (const ValueId y = gelu_argument(patterns, node, tanh_gate_argument); y != no_value) {
            node = {node.name, "Gelu", {y}, node.outputs, {{"approximate", "tanh"}}};
        }
    }
}

}  // namespace vpu::compiler::lowering
