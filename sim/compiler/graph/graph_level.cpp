#include "sim/compiler/graph/graph_level.h"

#include <algorithm>
#include <utility>

#include "models/custom_operators/custom_operator.h"
#include "sim/compiler/graph/steps.h"

namespace vpu::compiler {
namespace {

constexpr Pass batch_norm_folding{"fold-batch-norms",
                                  "Fold a batch normalisation into the convolution before it"};

/// Folding may make this many elements, and some more for each that the model holds.
constexpr std::int64_t free_folded_elements = 1 << 24, folded_per_weight = 8;

/// Takes a model's nodes in order, and keeps those that have to run.
class GraphBuilder {
public:
    explicit GraphBuilder(OnnxModel model)
        : graph_(std::move(model.graph)), opset_(model.opset), used_(graph_.values.size()) {
        for (const Value& value : graph_.values)
            budget_ += value.constant ? folded_per_weight * elements(value.shape) : 0;
        for (const ValueId output : graph_.outputs) used_[output] = true;
        for (const Node& node : graph_.nodes) {
            for (const ValueId input : node.inputs) {
                if (input != no_value) used_[input] = true;
            }
        }
    }

    Graph build() {
        for (const Node& node : std::exchange(graph_.nodes, {})) {
            try {
                add(node);
            } catch (const Unsupported& reason) {
                graph_.unsupported.push_back({node.name, node.op, reason.what()});
                leave_out(node);
            } catch (const BadInput& error) {
                refuse_node(node, error.what());
            }
        }
        std::erase_if(graph_.outputs, [&](ValueId output) { return is_unknown(output); });
        return std::move(graph_);
    }

private:
    [[nodiscard]] bool is_unknown(ValueId value) const {
        return value != no_value && graph_.values[value].type == DataType::unknown;
    }

    void add(Node node) {
        const bool is_custom = custom::find_operator(node.op) != nullptr;
        if (!is_custom && custom::is_operator_name(node.op))
            throw Unsupported("the operator is not supported, and no custom operator of that name is loaded");
        if (!is_custom && !is_known_operator(node.op)) throw Unsupported("the operator is not supported");
        if (std::ranges::any_of(node.inputs, [&](ValueId input) { return is_unknown(input); }))
            return leave_out(node);
        if (is_custom) {
            infer_custom_outputs({graph_, node});
            return graph_.nodes.push_back(std::move(node));
        }
        if (node.op != "Split" && node.outputs.size() > 1) {
            if (std::any_of(node.outputs.begin() + 1, node.outputs.end(),
                            [&](ValueId output) -> bool { return used_[output]; }))
                throw Unsupported("only its first output can be used");
            node.outputs.resize(1);
        }
        for (Node& part : normalise(graph_, std::move(node), opset_)) {
            const Site site{graph_, part};
            infer_shapes(site);
            if (part.op == "CastLike") {
                part.op = "Cast";
                part.inputs.resize(1);
            }
            if (fold_constants(site, budget_)) continue;
            if (std::ranges::any_of(
                    part.outputs, [&](ValueId output) { return elements(graph_.values[output].shape) == 0; }))
                throw Unsupported("its result is empty");
            graph_.nodes.push_back(std::move(part));
        }
    }

    /// So that the nodes around it can still be judged, its operands become outputs and its results inputs.
    void leave_out(const Node& node) {
        for (const ValueId input : node.inputs) {
            if (input != no_value && !graph_.values[input].constant &&
                std::ranges::count(graph_.inputs, input) == 0 &&
                std::ranges::count(graph_.outputs, input) == 0)
                graph_.outputs.push_back(input);
        }
        for (const ValueId output : node.outputs) {
            std::erase(graph_.outputs, output);
            if (!is_unknown(output)) graph_.inputs.push_back(output);
        }
    }

    Graph graph_;
    int opset_;
    std::vector<bool> used_;
    std::int64_t budget_ = free_folded_elements;
};

}  // namespace

Graph read_graph(const std::string& path, const std::map<std::string, Shape>& shapes,
                 const PassChoice& passes) {
    return naming_file(path, [&] {
        OnnxModel model = read_onnx(path, shapes);
        remove_unused(model.graph);
        Graph graph = GraphBuilder(std::move(model)).build();
        remove_identities(graph);
        if (passes.runs(batch_norm_folding)) {
            fold_batch_norms(graph);
            remove_identities(graph);
        }
        remove_unused(graph);
        return graph;
    });
}

std::span<const Pass> graph_passes() { return {&batch_norm_folding, 1}; }

}  // namespace vpu::compiler
