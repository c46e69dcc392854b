#include <cmath>

#include "sim/compiler/instructions/optimisations.h"
#include "sim/compiler/instructions/patterns.h"

namespace vpu::compiler::lowering {

const Pass fuse_swish_pass{"fuse-swish", "Runs x times its sigmoid or hard sigmoid as one kernel"};

void fuse_swish(Graph& graph) {
    const Patterns patterns(graph);
    for (Node& node : graph.nodes) {
        for (int side = 0; side < 2 && node.op == "Mul"; ++side) {
            const ValueId x = node.inputs[side], gate = node.inputs[1 - side];
            const Node* hard = patterns.writer(gate, "HardSigmoid");
            if (patterns.input(gate, "Sigmoid") == x) {
                node = {node.name, "Swish", {x}, node.outputs, {}};
            } else if (hard != nullptr && hard->inputs.at(0) == x && hard->attribute("beta", 0.5F) == 0.5F &&
                       std::abs(hard->attribute("alpha", 0.2F) * 6 - 1) < 1e-3) {
                node = {node.name, "HardSwish", {x}, node.outputs, {}};
            }
        }
    }
}

}  // namespace vpu::compiler::lowering
