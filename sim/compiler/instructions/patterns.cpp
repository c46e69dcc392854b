#include "sim/compiler/instructions/patterns.h"

#include <cmath>

namespace vpu::compiler::lowering {

Patterns::Patterns(const Graph& graph) : graph_(graph), writers_(graph.values.size(), -1) {
    for (int i = 0; i < std::ssize(graph.nodes); ++i) {
        for (const ValueId output : graph.nodes[i].outputs) writers_[output] = i;
    }
}

const Node* Patterns::writer(ValueId value) const {
    if (value == no_value || value >= std::ssize(writers_) || writers_[value] < 0) return nullptr;
    return &graph_.nodes[writers_[value]];
}

const Node* Patterns::writer(ValueId value, std::string_view op) const {
    const Node* node = writer(value);
    return node != nullptr && node->op == op ? node : nullptr;
}

ValueId Patterns::input(ValueId value, std::string_view op, std::size_t index) const {
    const Node* node = writer(value, op);
    return node != nullptr && index < node->inputs.size() ? node->inputs[index] : no_value;
}

std::optional<float> Patterns::scalar(ValueId value) const {
    if (value == no_value || !graph_.values[value].constant) return std::nullopt;
    return std::visit(
        [](const auto& all) {
            return all.size() == 1 ? std::optional(static_cast<float>(all[0])) : std::nullopt;
        },
        *graph_.values[value].constant);
}

bool Patterns::is_about(ValueId value, double number) const {
    constexpr double tolerance = 1e-3;  // a model in fp16 has rounded its constants
    const std::optional<float> found = scalar(value);
    return found && std::abs(*found - number) <= tolerance * std::abs(number);
}

ValueId Patterns::beside(ValueId value, std::string_view op, double number) const {
    const ValueId first = input(value, op, 0), second = input(value, op, 1);
    if (is_about(second, number)) return first;
    return (op == "Add" || op == "Mul") && is_about(first, number) ? second : no_value;
}

ValueId Patterns::squared(ValueId value) const {
    const ValueId factor = input(value, "Mul", 0);
    return factor != no_value && factor == input(value, "Mul", 1) ? factor : beside(value, "Pow", 2);
}

bool is_outer_product(const Graph& graph, const Node& product) {
    const Shape &left = graph.values[product.inputs[0]].shape, &right = graph.values[product.inputs[1]].shape;
    return left.size() > 1 && right.size() > 1 && left.back() == 1;
}

}  // namespace vpu::compiler::lowering
