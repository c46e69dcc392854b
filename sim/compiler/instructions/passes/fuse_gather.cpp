#include <algorithm>

#include "sim/compiler/instructions/optimisations.h"
#include "sim/compiler/instructions/patterns.h"

namespace vpu::compiler::lowering {
namespace {

bool holds_floats(const Graph& graph, ValueId value, std::int64_t rows) {
    const Value& found = graph.values[value];
    return std::get_if<std::vector<float>>(found.constant.get()) != nullptr && !found.shape.empty() &&
           found.shape[0] == rows;
}

ValueId select_rows(Graph& graph, ValueId value, const Shape& rows) {
    Value selected = graph.values[value];
    const auto& all = std::get<std::vector<float>>(*selected.constant);
    const std::int64_t count = selected.shape[0], length = std::ssize(all) / count;
    std::vector<float> kept;
    for (const std::int64_t row : rows) {
        const auto start = all.begin() + (row + count) % count * length;
        kept.insert(kept.end(), start, start + length);
    }
    selected.shape[0] = std::ssize(rows);
    selected.constant = std::make_shared<const Constant>(std::move(kept));
    graph.values.push_back(std::move(selected));
    return static_cast<ValueId>(graph.values.size() - 1);
}

}  // namespace

const Pass fuse_gather_pass{
    "fuse-gather",
    "Makes a convolution compute only the channels that a Gather picks from it, in their order"};

void fuse_gather(Graph& graph) {
    const Patterns patterns(graph);
    for (Node& node : graph.nodes) {
        if (node.op != "Gather" || node.inputs.size() != 2 || node.number("axis", 0) != 1) continue;
        const Node* convolution = patterns.writer(node.inputs[0], "Conv");
        const Value picked = graph.values[node.inputs[1]];
        const auto* rows = std::get_if<Shape>(picked.constant.get());
        if (convolution == nullptr || rows == nullptr || picked.shape.size() != 1 ||
            convolution->number("group", 1) != 1)
            continue;

        const ValueId whole = node.inputs[0];
        const std::int64_t channels = graph.values[whole].shape.at(1);
        const auto reads = [&](const Node& other) { return std::ranges::count(other.inputs, whole) > 0; };
        Node fused = *convolution;
        std::erase(fused.inputs, no_value);
        const auto constants = std::span(fused.inputs).subspan(1);
        if (std::ranges::count_if(graph.nodes, reads) > 1 || std::ranges::count(graph.outputs, whole) > 0 ||
            !std::ranges::all_of(constants,
                                 [&](ValueId value) { return holds_floats(graph, value, channels); }))
            continue;
        for (ValueId& value : constants) value = select_rows(graph, value, *rows);
        fused.outputs = node.outputs;
        node = fused;
    }
}

}  // namespace vpu::compiler::lowering
