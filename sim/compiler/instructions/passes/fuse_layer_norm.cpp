#include "sim/compiler/instructions/optimisations.h"
#include "sim/compiler/instructions/patterns.h"

namespace vpu::compiler::lowering {
namespace {

/// `x`, if the value is its mean along the last axis.
ValueId averaged(const Graph& graph, const Patterns& patterns, ValueId value) {
    const Node* mean = patterns.writer(value, "ReduceMean");
    if (mean == nullptr || mean->number("keepdims", 1) == 0) return no_value;
    const std::optional<float> axis = patterns.scalar(patterns.input(value, "ReduceMean", 1));
    const auto rank = static_cast<float>(graph.values[value].shape.size());
    return axis == -1 || axis == rank - 1 ? mean->inputs[0] : no_value;
}

/// `x`, if the value is `x` less its mean.
ValueId centred(const Graph& graph, const Patterns& patterns, ValueId value) {
    const ValueId x = patterns.input(value, "Sub", 0);
    return averaged(graph, patterns, patterns.input(value, "Sub", 1)) == x ? x : no_value;
}

}  // namespace

const Pass fuse_layer_norm_pass{
    "fuse-layer-norm", "Runs a layer normalisation that is written out with ReduceMean as one kernel"};

void fuse_layer_norm(Graph& graph) {
    const Patterns patterns(graph);
    for (Node& node : graph.nodes) {
        if (node.op != "Div") continue;
        const ValueId x = centred(graph, patterns, node.inputs[0]);
        const ValueId sum = patterns.input(node.inputs[1], "Sqrt");
        for (std::size_t side = 0; side < 2 && x != no_value; ++side) {
            const std::optional<float> epsilon = patterns.scalar(patterns.input(sum, "Add", side));
            const ValueId square = averaged(graph, patterns, patterns.input(sum, "Add", 1 - side));
            if (epsilon && centred(graph, patterns, patterns.squared(square)) == x)
                node = {node.name, "LayerNormalization", {x}, node.outputs, {{"epsilon", *epsilon}}};
        }
    }
}

}  // namespace vpu::compiler::lowering
