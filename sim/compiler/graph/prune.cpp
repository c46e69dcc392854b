#include <numeric>

#include "sim/compiler/graph/steps.h"

namespace vpu::compiler {

/// An identity stays only where it separates two of the model's inputs and outputs.
void remove_identities(Graph& graph) {
    std::vector<ValueId> alias(graph.values.size());
    std::iota(alias.begin(), alias.end(), 0);
    std::vector<bool> is_port(graph.values.size());
    for (const auto* ports : {&graph.inputs, &graph.outputs}) {
        for (const ValueId port : *ports) is_port[port] = true;
    }
    std::vector<Node> kept;
    for (Node& node : graph.nodes) {
        for (ValueId& input : node.inputs) input = input == no_value ? no_value : alias[input];
        if (node.op != "Identity" || (is_port[node.inputs[0]] && is_port[node.outputs[0]])) {
            kept.push_back(std::move(node));
            continue;
        }
        const ValueId source = alias[node.outputs[0]] = node.inputs[0];
        if (is_port[node.outputs[0]]) {
            is_port[source] = true;
            graph.values[source].name = graph.values[node.outputs[0]].name;
        }
    }
    graph.nodes = std::move(kept);
    for (ValueId& output : graph.outputs) output = alias[output];
}

}  // namespace vpu::compiler
