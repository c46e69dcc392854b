#include <algorithm>
#include <cmath>

#include "sim/compiler/graph/steps.h"

namespace vpu::compiler {
namespace {

bool has_real_parameters(const Site& site) {
    return std::all_of(site.node.inputs.begin() + 1, site.node.inputs.end(), [&](ValueId input) {
        return input == no_value ||
               (site.graph.values[input].constant && is_float(site.graph.values[input].type));
    });
}

void fold_into(const Site& convolution, const Site& norm) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): adding a value moves the others
    const Shape shape = convolution.shape(1);
    const DataType type = convolution.input(1).type;
    const std::size_t channels = norm.reals(1).size();
    const bool transposed = convolution.node.op == "ConvTranspose";
    const std::size_t taps = elements(std::span(shape).subspan(transposed ? 2 : 1));

    Reals weights = convolution.reals(1), biases = convolution.reals(2), scales(channels);
    biases.resize(channels);
    for (std::size_t channel = 0; channel < channels; ++channel) {
        scales[channel] = norm.reals(1)[channel] /
                          std::sqrt(norm.reals(4)[channel] + norm.node.attribute("epsilon", 1e-5F));
        biases[channel] =
            (biases[channel] - norm.reals(3)[channel]) * scales[channel] + norm.reals(2)[channel];
    }
    for (std::size_t run = 0; run * taps < weights.size(); ++run) {
        for (float& weight : std::span(weights).subspan(run * taps, taps)) weight *= scales[run % channels];
    }
    convolution.set_input(1, add_constant(norm.graph, type, shape, std::move(weights)));
    convolution.set_input(2, add_constant(norm.graph, type, {std::ssize(scales)}, std::move(biases)));
    norm.node.op = "Identity";
    norm.node.inputs.resize(1);
}

}  // namespace

void fold_batch_norms(Graph& graph) {
    std::vector<int> readers(graph.values.size());
    std::vector<Node*> writers(graph.values.size());
    for (const ValueId output : graph.outputs) ++readers[output];
    for (Node& node : graph.nodes) {
        writers[node.outputs[0]] = &node;
        for (const ValueId input : node.inputs) {
            if (input != no_value) ++readers[input];
        }
    }
    for (Node& node : graph.nodes) {
        if (node.op != "BatchNormalization" || readers[node.inputs[0]] != 1) continue;
        Node* writer = writers[node.inputs[0]];
        if (writer == nullptr) continue;
        const Site convolution{graph, *writer}, norm{graph, node};
        const bool fits = writer->op == "Conv" ||
                          (writer->op == "ConvTranspose" && convolution.node.number("group", 1) == 1);
        if (fits && has_real_parameters(convolution) && has_real_parameters(norm))
            fold_into(convolution, norm);
    }
}

}  // namespace vpu::compiler
