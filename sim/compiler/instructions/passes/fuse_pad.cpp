#include <algorithm>

#include "sim/compiler/instructions/optimisations.h"
#include "sim/compiler/instructions/patterns.h"

namespace vpu::compiler::lowering {

const Pass fuse_pad_pass{"fuse-pad",
                         "Makes the zeros that a Pad adds the padding of the convolution after it"};

void fuse_pad(Graph& graph) {
    const Patterns patterns(graph);
    for (Node& node : graph.nodes) {
        const Node* padder = node.op == "Conv" ? patterns.writer(node.inputs.at(0), "Pad") : nullptr;
        if (padder == nullptr || padder->attribute<std::string>("mode", "constant") != "constant") continue;
        const auto input = [&](std::size_t index) { return patterns.input(node.inputs[0], "Pad", index); };
        if (input(2) != no_value && patterns.scalar(input(2)) != 0) continue;

        const auto& added = std::get<Shape>(*graph.values[input(1)].constant);
        Shape pads = node.attribute("pads", Shape{});
        const std::size_t axes = pads.size() / 2, rank = axes + 2;
        if (std::ranges::min(added) < 0 || added[0] + added[1] + added[rank] + added[rank + 1] != 0) continue;
        for (std::size_t i = 0; i < pads.size(); ++i) pads[i] += added[i / axes * rank + 2 + i % axes];
        node.attributes["pads"] = pads;
        node.inputs[0] = input(0);
    }
}

}  // namespace vpu::compiler::lowering
