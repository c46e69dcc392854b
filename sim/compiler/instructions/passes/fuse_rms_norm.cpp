#include "sim/compiler/instructions/optimisations.h"
#include "sim/compiler/instructions/patterns.h"

namespace vpu::compiler::lowering {
namespace {

/// The `RootMeanSquare` whose reciprocal the value is.
const Node* inverted_root(const Patterns& patterns, ValueId value) {
    const Node* own = patterns.writer(value, "RootMeanSquare");
    const ValueId divisor = patterns.is_about(patterns.input(value, "Div", 0), 1)
                                ? patterns.input(value, "Div", 1)
                                : patterns.input(value, "Reciprocal");
    const Node* root = own != nullptr ? own : patterns.writer(divisor, "RootMeanSquare");
    return root != nullptr && (root->number("inverse", 0) != 0) == (root == own) ? root : nullptr;
}

/// Whether it is the root mean square of each of `x`'s rows.
bool measures_rows(const Graph& graph, const Node* root, ValueId x) {
    Shape shape = graph.values[x].shape;
    if (root == nullptr || root->inputs[0] != x || root->attribute("factor", 1.0F) != 1 || shape.empty() ||
        shape.back() > max_row_elements)
        return false;
    shape.back() = 1;
    return graph.values[root->outputs[0]].shape == shape;
}

}  // namespace

const Pass fuse_rms_norm_pass{"fuse-rms-norm",
                              "Runs an RMS normalisation that is written out with ReduceMean as one kernel"};

void fuse_rms_norm(Graph& graph) {
    const Patterns patterns(graph);
    for (Node& node : graph.nodes) {
        const auto fuse = [&](ValueId x, const Node* root) {
            if (measures_rows(graph, root, x))
                node = {node.name, "RMSNormalization", {x}, node.outputs, root->attributes};
        };
        for (int side = 0; side < 2 && node.op == "Mul"; ++side)
            fuse(node.inputs[side], inverted_root(patterns, node.inputs[1 - side]));
        if (node.op != "Div") continue;
        const Node* root = patterns.writer(node.inputs[1], "RootMeanSquare");
        if (root != nullptr && root->number("inverse", 0) == 0) fuse(node.inputs[0], root);
    }
}

}  // namespace vpu::compiler::lowering
